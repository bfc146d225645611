"""A run as an animated GIF: each step with its action drawn on, and then the last screen."""

import io
from contextlib import suppress
from functools import cache

from PIL import Image, ImageDraw, ImageFont, ImageOps

from gui_graph.archive.runs import Run
from gui_graph.errors import UsageError
from gui_graph.views import shots
from gui_graph.views.wording import clip, label

WIDTH, BAR = 960, 40
STEP_MS, END_MS = 1100, 3000
FONTS = ("NotoSansCJK-Regular.ttc", "msyh.ttc", "Arial Unicode.ttf", "DejaVuSans.ttf")
"""Pillow's own font has only Latin letters."""


def animation(run: Run) -> bytes:
    scenes = [(shots.before(step), f"{step.number}   {label(step.action, step.target)}") for step in run.steps]
    said = run.answer or (run.reason["message"] if run.reason else "")
    scenes.append((shots.latest(run), f"{run.status.capitalize()}   {clip(said, 200)}"))
    size = next((image.size for shot, _ in scenes if (image := shots.annotated(shot, WIDTH))), None)
    if size is None:
        raise UsageError(f"Run {run.id} has no pictures to animate. Write its report, as .html.")
    frames = (_frame(shot, caption, size) for shot, caption in scenes)
    file, durations = io.BytesIO(), [STEP_MS] * (len(scenes) - 1) + [END_MS]
    next(frames).save(file, "gif", save_all=True, append_images=frames, duration=durations, loop=0)
    return file.getvalue()


def _frame(shot: shots.Shot, caption: str, size: tuple[int, int]) -> Image.Image:
    frame = Image.new("RGB", (size[0], size[1] + BAR), "#1b1f27")
    pen = ImageDraw.Draw(frame)
    if image := shots.annotated(shot, WIDTH):
        frame.paste(ImageOps.pad(image, size))
    else:
        pen.text((size[0] / 2, size[1] / 2), "This picture is lost or damaged.", "white", _font(), "mm")
    while len(caption) > 2 and pen.textlength(caption, _font()) > size[0] - 28:
        caption = f"{caption[:-2]}…"
    pen.text((14, size[1] + BAR / 2), caption, "white", _font(), "lm")
    return frame.quantize(method=Image.Quantize.FASTOCTREE)


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, 17)
    return ImageFont.load_default(17)
