from groundkit_core.cli import main

main()
