"""Xauthority files. libxcb finds one only through `os.environ`, which cannot serve several displays at once."""

import socket
import struct
from collections.abc import Mapping
from pathlib import Path

SCHEME = b"MIT-MAGIC-COOKIE-1"
_THIS_HOST, _ANY_HOST = 256, 0xFFFF


def read_cookie(env: Mapping[str, str], number: str) -> bytes | None:
    """The cookie that `env` gives for a display of this machine."""
    try:
        data = Path(env.get("XAUTHORITY") or Path(env.get("HOME", "/"), ".Xauthority")).read_bytes()
    except OSError:
        return None
    while data:
        family, data, fields = int.from_bytes(data[:2]), data[2:], []
        for _ in range(4):
            end = 2 + int.from_bytes(data[:2])
            fields.append(data[2:end])
            data = data[end:]
        host, display, scheme, cookie = fields
        here = family == _ANY_HOST or (family == _THIS_HOST and host == socket.gethostname().encode())
        if here and display in (b"", number.encode()) and scheme == SCHEME:
            return cookie
    return None


def write_cookie(path: Path, number: str, cookie: bytes) -> None:
    """Add a cookie for a display of this machine, or with an empty `number` for any."""
    fields = (socket.gethostname().encode(), number.encode(), SCHEME, cookie)
    path.touch(0o600)
    with path.open("ab") as file:
        file.write(struct.pack(">H", _THIS_HOST) + b"".join(len(field).to_bytes(2) + field for field in fields))
