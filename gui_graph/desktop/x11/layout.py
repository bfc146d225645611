"""The keyboard layout, read from XKB: which key, modifiers and group give a keysym."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import xcffib.xkb

from gui_graph.desktop.x11.connection import Connection

XTEST_POINTER, XTEST_KEYBOARD = 4, 5
"""The devices that fake input comes from. The keyboard can have another layout than the real one."""

SHIFT, CAPS_LOCK, ALT_GR = 0x01, 0x02, 0x80
MODIFIER_KEYSYMS = {SHIFT: 0xFFE1, ALT_GR: 0xFE03}
_UNICODE = 0x1000000
_NAMED = {
    "shift": 0xFFE1, "ctrl": 0xFFE3, "alt": 0xFFE9, "meta": 0xFFEB, "enter": 0xFF0D, "\n": 0xFF0D, "tab": 0xFF09,
    "\t": 0xFF09, "space": 0x20, "backspace": 0xFF08, "delete": 0xFFFF, "insert": 0xFF63, "esc": 0xFF1B,
    "home": 0xFF50, "left": 0xFF51, "up": 0xFF52, "right": 0xFF53, "down": 0xFF54, "pageup": 0xFF55,
    "pagedown": 0xFF56, "end": 0xFF57, "capslock": 0xFFE5, "numlock": 0xFF7F, "scrolllock": 0xFF14,
    "printscreen": 0xFF61, "pause": 0xFF13, "menu": 0xFF67, "volumedown": 0x1008FF11, "volumemute": 0x1008FF12,
    "volumeup": 0x1008FF13, "playpause": 0x1008FF14, **{f"f{n}": 0xFFBD + n for n in range(1, 25)},
}  # fmt: skip
# Keysyms older than Unicode are a character set's number and a letter's code in it.
_OLD_LETTERS = {
    number << 8 | code: _UNICODE | ord(letter)
    for number, charset in {1: "iso8859_2", 2: "iso8859_3", 3: "iso8859_4", 6: "koi8_r"}.items()
    for code in range(0xA1, 0x100)
    if (letter := bytes([code]).decode(charset, "ignore")).isalpha() and ord(letter) > 0xFF
} | {0x20AC: _UNICODE | ord("€")}
_LAST_ORDINARY_KEY = 135
"""Above it are media keys, some with characters such as ( and $, which browsers do not treat as text."""


def keysym(key: str) -> int:
    """The keysym of a named key or a character."""
    return _NAMED.get(key) or (ord(key) if ord(key) <= 0xFF else _UNICODE | ord(key))


class Stroke(NamedTuple):
    keycode: int
    modifiers: int = 0
    group: int | None = None
    """None if the key is the same in every group."""


class Layout:
    """The layout and the locks at one moment."""

    def __init__(self, x: Connection) -> None:
        xkb = x(xcffib.xkb.key)
        parts = xcffib.xkb.MapPart.KeyTypes | xcffib.xkb.MapPart.KeySyms
        keymap, state = xkb.GetMap(XTEST_KEYBOARD, parts, *[0] * 16), xkb.GetState(xcffib.xkb.ID.UseCoreKbd).reply()
        self.group: int = state.lockedGroup
        self.caps_lock: int = state.lockedMods & CAPS_LOCK
        self.spare: list[int] = []
        """The keycodes that mean nothing."""
        self.strokes: dict[int, Stroke] = {}
        for symbol, stroke in sorted(self._read(x.raw(keymap)), key=lambda pair: self._effort(pair[1])):
            self.strokes.setdefault(_OLD_LETTERS.get(symbol, symbol), stroke)

    def _effort(self, stroke: Stroke) -> tuple[bool, bool, int]:
        return stroke.keycode > _LAST_ORDINARY_KEY, stroke.group not in (None, self.group), stroke.modifiers

    def _read(self, reply: bytes) -> Iterator[tuple[int, Stroke]]:
        """Parse XkbGetMap's reply, which xcffib cannot."""
        type_count, first_key, key_count = struct.unpack_from("=15xBxB2xB", reply)
        offset, types = 40, []
        for _ in range(type_count):
            count, preserves = struct.unpack_from("=5xBB", reply, offset)
            entries = struct.iter_unpack("=BBB5x", reply[offset + 8 : offset + 8 + 8 * count])
            levels = [(level, mask) for active, mask, level in entries if active and not mask & ~(SHIFT | ALT_GR)]
            types.append([(0, 0), *levels])
            offset += 8 + count * (12 if preserves else 8)
        for keycode in range(first_key, first_key + key_count):
            *kinds, groups, width, count = struct.unpack_from("=4BBBH", reply, offset)
            symbols = struct.unpack_from(f"={count}I", reply, offset + 8)
            offset, groups = offset + 8 + 4 * count, groups & 0x0F
            if not any(symbols):
                # Keycode 8 is evdev's 0, which Chromium drops.
                self.spare += [keycode] if keycode > 8 else []
                continue
            for group in range(groups):
                for level, mask in types[kinds[group]]:
                    yield symbols[group * width + level], Stroke(keycode, mask, group if groups > 1 else None)
