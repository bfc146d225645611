"""The marker's label, drawn only in colours by which a capture can know it."""

import contextlib
import re
import subprocess
import unicodedata
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from gui_graph.desktop.protocol import Frame

RED, GREEN = 0xDD2B37, 0x178A47
_INK, _SHADES = (0xFE, 0xFD, 0xFB), 16
_LONGEST = 80


def shades(colour: int) -> Frame:
    """The steps from the colour to the ink."""
    steps = np.linspace(tuple(colour.to_bytes(3)), _INK, _SHADES).round()
    return np.asarray(steps @ (0x10000, 0x100, 1), np.uint32)


_PALETTE = np.concatenate([shades(RED), shades(GREEN)])


def marked(pixels: Frame) -> NDArray[np.bool_]:
    """Which pixels are a marker's. A photograph may have one of the shades, but hardly beside the colour itself."""
    solid: NDArray[np.bool_] = (pixels == RED) | (pixels == GREEN)
    return np.isin(pixels, _PALETTE, kind="sort") if solid.any() else solid


def draw_label(text: str, colour: int, scale: int, widest: int) -> Frame:
    """One line, shortened to fit. Empty if there is nothing to say."""
    plain = (" " if unicodedata.category(character)[0] == "C" else character for character in text[: 10 * _LONGEST])
    line = " ".join("".join(plain).split())
    line = line if len(line) <= _LONGEST else line[:_LONGEST] + "…"
    font, margin, height = _font("".join(sorted(set(re.sub("[ -~]", "", line)))), 14 * scale), 9 * scale, 26 * scale
    while (width := round(font.getlength(line)) + 2 * margin) > widest and len(line) > 1:
        line = line[: min(len(line) - 2, len(line) * widest // width)].rstrip() + "…"
    picture = Image.new("L", (width, height) if line else (0, 0))
    ImageDraw.Draw(picture).text((margin, 18 * scale), line, 255, font, anchor="ls")
    pixels: Frame = shades(colour)[np.asarray(picture) // (256 // _SHADES)]
    return pixels


@lru_cache(16)
def _font(characters: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow does not fall back from one font to another, so ask for the one that has most of the characters."""
    language = ":lang=zh-cn" if re.search("[\u4e00-\u9fff]", characters) else ""
    codes = " ".join(f"{ord(character):x}" for character in characters)
    pattern = f"sans-serif:color=false{language}:charset=20-7e {codes}".strip()
    with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
        found = subprocess.run(["fc-match", "-f", "%{index} %{file}", pattern], capture_output=True, timeout=5)
        index, _, file = found.stdout.partition(b" ")
        return ImageFont.truetype(file, size, int(index))
    return ImageFont.load_default(size)
