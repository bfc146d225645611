"""Pictures as a model gets them: resized, marked and encoded."""

import io
from collections.abc import Sequence
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from gui_graph.observation import Box

try:
    import cykooz_resizer as simd  # type: ignore[import-untyped, import-not-found, unused-ignore]
except ImportError:  # It has no wheel for some platforms.
    simd = None

LOWEST_QUALITY = 8
_MARK_COLOURS = ("#c2185b", "#1565c0", "#2e7d32", "#6a1b9a", "#bf360c")


def resize(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """An RGB picture stretched to `size`; the same object if it has that size."""
    if image.size == size:
        return image
    if simd is None:
        return image.resize(size, Image.Resampling.HAMMING)
    resized = Image.new("RGB", size)
    options = simd.ResizeOptions(resize_alg=simd.ResizeAlg.convolution(simd.FilterType.catmull_rom))
    simd.Resizer().resize_pil(image, resized, options)
    return resized


def encode(image: Image.Image, kind: str = "jpeg", quality: int = 80, most_bytes: int | None = None) -> bytes:
    """A `jpeg`, `webp` or `png` file. The first two give up quality, never pixels, to fit in `most_bytes`."""
    while True:
        file = io.BytesIO()
        image.save(file, kind, quality=quality, method=0, compress_level=1)
        if kind == "png" or most_bytes is None or file.tell() <= most_bytes or quality <= LOWEST_QUALITY:
            return file.getvalue()
        # Size falls more slowly than quality does, so aim low to need only one more try.
        quality = max(LOWEST_QUALITY, int(quality * 0.9 * (most_bytes / file.tell()) ** 1.6))


def draw_marks(image: Image.Image, boxes: Sequence[Box], screen: Box) -> Image.Image:
    """A copy of a picture of `screen`, with each box outlined and numbered from 1."""
    marked = image.copy()
    draw = ImageDraw.Draw(marked)
    across, down = image.width / screen.width, image.height / screen.height
    for number, box in enumerate(boxes, 1):
        left, top = round((box.left - screen.left) * across), round((box.top - screen.top) * down)
        label = _label(number)
        draw.rectangle((left, top, left + box.width * across, top + box.height * down), outline=_colour(number))
        marked.paste(label, (max(0, min(left, image.width - label.width)), max(0, top - label.height // 2)))
    return marked


def _colour(number: int) -> str:
    return _MARK_COLOURS[number % len(_MARK_COLOURS)]


@cache
def _label(number: int) -> Image.Image:
    label = Image.new("RGB", (8 * len(str(number)) + 3, 14), _colour(number))
    ImageDraw.Draw(label).text((2, -1), str(number), "white", ImageFont.load_default(13))
    return label
