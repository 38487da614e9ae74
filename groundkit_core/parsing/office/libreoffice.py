"""Finding and running LibreOffice, which converts the legacy formats. Importing this module is cheap."""

import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from groundkit_core.errors import DocumentError

_PR_SET_PDEATHSIG = 1
TIME_LIMIT = 100
"""Seconds. An ordinary file takes two or three."""

_COMMANDS = (
    "soffice",
    "libreoffice",
    # Its installers for macOS and Windows leave PATH alone.
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
)
_SETTINGS = {
    "Office.Common/Security/Scripting": {
        "DisableMacrosExecution": "true",
        "MacroSecurityLevel": "3",
        "DisableActiveContent": "true",
        "BlockUntrustedRefererLinks": "true",
    },
    "Office.Writer/Content/Update": {"Link": "2"},  # Both numbers mean never.
    "Office.Calc/Content/Update": {"Link": "1"},
    "Office.Common/Misc": {"UseOpenCL": "false"},
    "Setup/L10N": {"ooSetupSystemLocale": "en-US", "ooLocale": "en-US"},
}
_PROVIDERS_PATH = "ucb.Configuration/ContentProviders/Local/SecondaryKeys"
_LOCAL_PROVIDERS = {
    "file": "FileContentProvider",
    "vnd.sun.star.pkg": "PackageContentProvider",
    "vnd.sun.star.zip": "PackageContentProvider",
    "vnd.sun.star.expand": "ExpandContentProvider",
    "vnd.sun.star.tdoc": "TransientDocumentsContentProvider",
}
"""The only kinds of address that it is left able to open. With links blocked, it still probes a picture's server."""


def find_libreoffice() -> str | None:
    """The path of LibreOffice's command, or None if it is not installed."""
    return next(filter(None, map(shutil.which, _COMMANDS)), None)


def convert(data: bytes, source: str, target: str) -> bytes:
    """Convert between the formats with these extensions, in a profile of its own that is deleted afterwards."""
    command = find_libreoffice()
    if command is None:
        raise DocumentError(
            f"a .{source} file needs LibreOffice, which is not installed; install it (`apt install libreoffice` or "
            f"`brew install --cask libreoffice`), or save the file as .{target}",
            lacks="libreoffice",
        )
    with tempfile.TemporaryDirectory(prefix="groundkit-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        profile, original, result = folder / "profile", folder / f"in.{source}", folder / "out" / f"in.{target}"
        (profile / "user").mkdir(parents=True)
        (profile / "user" / "registrymodifications.xcu").write_text(_configuration(), encoding="utf-8")
        original.write_bytes(data)
        arguments = ["--headless", "--norestore", "--convert-to", target, "--outdir", str(result.parent), str(original)]
        _run([command, f"-env:UserInstallation={profile.as_uri()}", *arguments], folder)
        if not result.exists():
            raise DocumentError(f"LibreOffice could not read it as a .{source} file; open it and save it as .{target}")
        return result.read_bytes()


def _configuration() -> str:
    items = {path: _properties(settings) for path, settings in _SETTINGS.items()}
    providers = "".join(
        _node(scheme, "replace", _properties({"ServiceName": f"com.sun.star.ucb.{name}", "URLTemplate": scheme}))
        for scheme, name in _LOCAL_PROVIDERS.items()
    )
    items[_PROVIDERS_PATH] = _node("Office", "replace", _node("ProviderData", "modify", providers))
    content = "".join(f'<item oor:path="/org.openoffice.{path}">{inner}</item>' for path, inner in items.items())
    return f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{content}</oor:items>'


def _node(name: str, operation: str, inner: str) -> str:
    return f'<node oor:name="{name}" oor:op="{operation}">{inner}</node>'


def _properties(values: dict[str, str]) -> str:
    return "".join(f'<prop oor:name="{name}"><value>{value}</value></prop>' for name, value in values.items())


def _run(arguments: list[str], folder: Path) -> None:
    environment = os.environ | {"TMPDIR": str(folder), "TZ": "UTC", "MAX_CONCURRENCY": "1"}
    quiet = subprocess.DEVNULL
    # If this process is killed outright, the launcher gets a signal that it passes on.
    tie = partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGTERM) if sys.platform == "linux" else None
    with subprocess.Popen(
        arguments, stdin=quiet, stdout=quiet, stderr=quiet, env=environment, preexec_fn=tie
    ) as process:
        try:
            process.wait(TIME_LIMIT)
        except subprocess.TimeoutExpired:
            raise DocumentError(
                f"LibreOffice did not convert it within the limit of {TIME_LIMIT} seconds; save it in a newer format"
            ) from None
        finally:
            if process.poll() is None:
                _kill_tree(process.pid)


def _kill_tree(pid: int) -> None:
    """The command is only a launcher, so its descendants have to go too."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        launcher = psutil.Process(pid)
        for process in [launcher, *launcher.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
