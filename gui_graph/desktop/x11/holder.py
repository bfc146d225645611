"""A program that puts the user's selections back and serves them, as X needs a living owner for each.

It inherits an open X connection and speaks the wire protocol on it, so that it starts in milliseconds with no imports
of ours. It takes over when its standard input closes, which a crash of its parent also does, and ends when something
else has been copied.
"""

import marshal
import os
import struct
import sys
from collections.abc import Callable

Content = dict[int, tuple[int, int, bytes]]
"""For each target: its type, bits an item and bytes."""

_CHANGE_PROPERTY, _SET_SELECTION_OWNER, _SEND_EVENT, _GET_INPUT_FOCUS = 18, 22, 25, 43
_REPLY, _SELECTION_CLEAR, _SELECTION_REQUEST, _SELECTION_NOTIFY = 1, 29, 30, 31
_REPLACE, _APPEND = 0, 2
PIECE = 200_000
"""A request holds at most 256 kB."""


def _serve(event: bytes, selections: dict[int, Content], send: Callable[[int, int, bytes], None]) -> None:
    when, requestor, selection, target, place = struct.unpack_from("=4xI4xIIII", event)
    if found := selections.get(selection, {}).get(target):
        kind, bits, data = found
        for start in range(0, len(data) or 1, PIECE):
            piece = data[start : start + PIECE]
            header = struct.pack("=IIIB3xI", requestor, place or target, kind, bits, len(piece) * 8 // bits)
            send(_CHANGE_PROPERTY, _APPEND if start else _REPLACE, header + piece)
    send(_SEND_EVENT, 0, struct.pack("=II", requestor, 0) + notice(when, requestor, selection, target, place, found))


def notice(when: int, requestor: int, selection: int, target: int, place: int, served: object) -> bytes:
    """The event that tells a requestor where its data is, or that there is none."""
    answer = (place or target) if served else 0
    return struct.pack("=B3xIIIII8x", _SELECTION_NOTIFY, when, requestor, selection, target, answer)


def main(connection: int, window: int) -> None:
    selections: dict[int, Content] = marshal.loads(sys.stdin.buffer.read())
    os.set_blocking(connection, True)
    with open(connection, "rb") as events, open(connection, "wb", closefd=False) as requests:

        def send(opcode: int, detail: int, body: bytes) -> None:
            body += bytes(-len(body) % 4)
            requests.write(struct.pack("=BBH", opcode, detail, 1 + len(body) // 4) + body)
            requests.flush()

        for selection in selections:
            send(_SET_SELECTION_OWNER, 0, struct.pack("=III", window, selection, 0))
        send(_GET_INPUT_FOCUS, 0, b"")
        while selections and (event := events.read(32)):
            kind = event[0] & 0x7F
            if kind == _REPLY and os.fork():  # The parent's exit tells ours that the selections are back.
                os._exit(0)
            elif kind == _SELECTION_CLEAR:
                selections.pop(struct.unpack_from("=I", event, 12)[0], None)
            elif kind == _SELECTION_REQUEST:
                _serve(event, selections, send)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
