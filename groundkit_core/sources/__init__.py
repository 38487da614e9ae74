"""Finding files, and telling what they hold without parsing them."""
