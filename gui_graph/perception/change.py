"""Where two captures differ, and whether a person would call it a change."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from gui_graph.observation import Box, Point
from gui_graph.perception.capture import Capture

Mask = NDArray[np.bool_]
Layers = Sequence[tuple[Box, bool]]
"""Areas from the bottom up, each with whether changes in it count. What none covers does count."""

GAP = 10
"""Changes with fewer unchanged pixels than this between them are one."""
STRIP = 32
MOST_PIECES = 24
JPEG_NOISE = 40
STRONG_EDGE, NO_EDGE, OTHER_COLOUR = 56, 14, 64
HOVER_REACH = 32


def changed_rows(old: Capture, new: Capture) -> Box | None:
    """The rows from the first change to the last, give or take. Those between are never compared."""
    if old.box != new.box:
        return new.box

    def differs(top: int) -> bool:
        return not np.array_equal(old.pixels[top : top + STRIP], new.pixels[top : top + STRIP])

    strips = range(0, new.box.height, STRIP)
    if (first := next(filter(differs, strips), None)) is None:
        return None
    last = next(filter(differs, reversed(strips)))
    return new.box._replace(top=new.box.top + first, bottom=new.box.top + last + STRIP).clip(new.box)


def changed_boxes(old: Capture, new: Capture, layers: Layers = ()) -> list[Box]:
    """A tight box around each separate change."""
    if old.box != new.box:
        return [new.box]
    old, new = old.like(new), new.like(old)
    if (band := changed_rows(old, new)) is None:
        return []
    old, new = old.crop(band), new.crop(band)
    changed: Mask = old.pixels != new.pixels
    if old.lossy:
        changed[changed] = _distance(old.pixels[changed], new.pixels[changed]) > JPEG_NOISE
    counted = changed.copy() if layers else changed
    for box, counts in layers:
        counted[new.index(box)] = changed[new.index(box)] if counts else False
    return _boxes(counted, band.left, band.top)


def is_caret(box: Box) -> bool:
    return box.height >= 8 and box.width <= max(3, box.height // 8) and box.height <= 120


def is_line(box: Box) -> bool:
    """A caret, an underline, or a scroll bar that fades in and out."""
    return is_caret(box) or (min(box.width, box.height) <= 8 and max(box.width, box.height) >= 60)


def real_changes(old: Capture, new: Capture, pointers: Iterable[Point] = (), layers: Layers = ()) -> list[Box]:
    """The changes that are more than a caret, a fade, or the highlight under one of the `pointers`."""
    if old.box != new.box:
        return [new.box]
    old, new, pointers = old.like(new), new.like(old), list(pointers)
    return [
        box
        for box in changed_boxes(old, new, layers)
        if not is_line(box) and _differs(old.crop(box.grow(1, 1)), new.crop(box.grow(1, 1)), is_hover(box, pointers))
    ]


def is_highlight(old: Capture, new: Capture, box: Box) -> bool:
    """Whether a row or a button has only been filled with another colour."""
    inside, old, new = box.grow(-2, -2), old.like(new), new.like(old)
    filled = inside.area > 0 and np.mean(old.crop(inside).pixels != new.crop(inside).pixels) > 0.6
    return bool(filled) and box.height <= 120 and not _differs(old.crop(inside), new.crop(inside), hovered=True)


def is_hover(box: Box, pointers: Iterable[Point]) -> bool:
    """Whether it could be one control lit up by the pointer."""
    return box.height <= 120 and any(box.grow(HOVER_REACH, HOVER_REACH // 4).contains(point) for point in pointers)


def _differs(old: Capture, new: Capture, hovered: bool) -> bool:
    """A highlight changes colours and leaves the edges of text and icons where they are."""
    if old.box.area > 40_000:
        # Most large changes show in a strip, which spares looking at the rest.
        middle = old.box.centre.y
        strip = Box(old.box.left, middle - 12, old.box.right, middle + 12)
        if strip.area <= 40_000 and _differs(old.crop(strip), new.crop(strip), hovered):
            return True
    if not hovered and np.mean(_distance(old.pixels, new.pixels) > OTHER_COLOUR) > 0.15:
        return True
    before, after = _edges(old), _edges(new)
    moved = ((before > STRONG_EDGE) & (after < NO_EDGE)) | ((after > STRONG_EDGE) & (before < NO_EDGE))
    return int(np.count_nonzero(moved)) >= 3 and not all(map(is_line, _boxes(moved, 0, 0)))


def _distance(old: NDArray[np.uint32], new: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """The largest difference in any colour channel."""
    a, b = (np.ascontiguousarray(pixels)[..., None].view(np.uint8) for pixels in (old, new))
    apart = np.maximum(a, b) - np.minimum(a, b)
    largest: NDArray[np.uint8] = np.maximum(np.maximum(apart[..., 0], apart[..., 1]), apart[..., 2])
    return largest


def _edges(capture: Capture) -> NDArray[np.uint8]:
    pixels = capture.pixels
    return np.maximum(_distance(pixels[1:, 1:], pixels[1:, :-1]), _distance(pixels[1:, 1:], pixels[:-1, 1:]))


def _boxes(mask: Mask, left: int, top: int, depth: int = 2) -> list[Box]:
    """Cuts the mask along its empty rows, then its empty columns, and each piece once more."""
    boxes = []
    for y0, y1 in _spans(mask.any(axis=1)):
        columns = _spans(mask[y0:y1].any(axis=0))
        for x0, x1 in columns:
            if depth > 1 and len(columns) > 1:
                boxes += _boxes(mask[y0:y1, x0:x1], left + x0, top + y0, depth - 1)
            else:
                boxes.append(Box(left + x0, top + y0, left + x1, top + y1))
    return boxes


def _spans(filled: Mask | np.bool_) -> list[tuple[int, int]]:
    places = np.flatnonzero(filled)
    if not places.size:
        return []
    breaks = np.flatnonzero(np.diff(places) > GAP)[:MOST_PIECES]
    return list(zip(places[np.r_[0, breaks + 1]].tolist(), (places[np.r_[breaks, -1]] + 1).tolist(), strict=True))
