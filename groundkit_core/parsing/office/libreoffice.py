"""Finding LibreOffice, which converts the legacy formats. Importing this module is cheap."""

import shutil

_COMMANDS = (
    "soffice",
    "libreoffice",
    # Its installers for macOS and Windows leave PATH alone.
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
)


def find_libreoffice() -> str | None:
    """The path of LibreOffice's command, or None if it is not installed."""
    return next(filter(None, map(shutil.which, _COMMANDS)), None)
