"""fsspec's SFTP, made to check host keys, to give up on a silent server, and to tell files from pipes."""

import os
import queue
import stat
from pathlib import Path
from typing import Any

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem

from groundkit_core.errors import SetupError

_TIMEOUT_S = 30
_KNOWN_HOSTS = ("/etc/ssh/ssh_known_hosts", "~/.ssh/known_hosts")


class _Refusal(paramiko.MissingHostKeyPolicy):
    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        raise SetupError(
            f"The host key of {hostname} ({key.fingerprint}) is not known. If that is the right one, connect once "
            "with `ssh`, or name a file that lists it in the source's `options.known_hosts`."
        )


class CheckedSFTP(SFTPFileSystem):  # type: ignore[misc]
    def _connect(self) -> None:
        options = self.ssh_kwargs
        known_hosts, key = options.get("known_hosts"), options.get("key_filename")
        self.client = paramiko.SSHClient()
        self.client.set_missing_host_key_policy(_Refusal())
        for name in [known_hosts] if known_hosts else _KNOWN_HOSTS:
            if (file := Path(name).expanduser()).exists():
                self.client.load_system_host_keys(str(file))
        try:
            self.client.connect(
                self.host,
                options["port"],
                options["username"],
                os.environ.get("SFTP_PASSWORD"),
                key_filename=key and str(Path(key).expanduser()),
                look_for_keys=not key,
                timeout=_TIMEOUT_S,
            )
            self.ftp = self._channel()
        except BaseException as error:
            self.close()
            if isinstance(error, paramiko.BadHostKeyException):
                raise SetupError(
                    f"The host key of {self.host} is not the one that is known for it. Find out why before you "
                    "change known_hosts."
                ) from None
            if isinstance(error, paramiko.AuthenticationException | FileNotFoundError):
                raise PermissionError(f"the login failed: {error}") from None
            raise
        self._idle: queue.SimpleQueue[paramiko.SFTPClient] = queue.SimpleQueue()

    def close(self) -> None:
        self.client.close()

    def ls(self, path: str, detail: bool = True) -> list[dict[str, Any]]:
        """Each name is within `path`. Unlike `listdir_iter`, this never takes a lost connection for the end."""
        return [self._decode_stat(entry) | {"name": entry.filename} for entry in self.ftp.listdir_attr(path)]

    def get_file(self, rpath: str, lpath: str, callback: Any) -> None:
        """A channel serves one thread at a time."""
        try:
            channel = self._idle.get_nowait()
        except queue.Empty:
            channel = self._channel()
        try:
            channel.get(rpath, lpath, lambda done, _: callback.absolute_update(done), True, 64)
        except BaseException:
            channel.close()
            raise
        self._idle.put(channel)

    def _open(self, path: str, *arguments: Any, **options: Any) -> Any:
        return self.ftp.open(path, "rb", 1 << 16)

    @staticmethod
    def _decode_stat(status: paramiko.SFTPAttributes) -> dict[str, Any]:
        kinds = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "link"}
        kind = kinds.get(stat.S_IFMT(status.st_mode or 0), "other")
        return {"type": kind, "size": status.st_size or 0, "seconds": status.st_mtime}

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path

    def _channel(self) -> paramiko.SFTPClient:
        client = self.client.open_sftp()
        client.sock.settimeout(_TIMEOUT_S)
        return client
