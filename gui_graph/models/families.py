"""What a model's name says about how to talk to it, where it points and which pictures it takes unchanged."""

import math
import re
from dataclasses import dataclass
from typing import Literal

Size = tuple[int, int]


@dataclass(frozen=True)
class Family:
    """Models that share a dialect, a coordinate space and a way to cut a picture into patches."""

    dialect: Literal["tools", "text"] = "tools"
    coordinates: Literal["grid", "pixels"] = "grid"
    patch: int = 1
    max_patches: int = 10**9
    min_patches: int = 0
    """Above 0 for the families that round each side to whole patches, by `smart_resize`."""
    max_side: int = 10**5
    max_short_side: int = 10**5

    def fit(self, size: Size, longest: int = 10**5) -> Size:
        """The size nearest to `size` that the model sees as it is, so that its pixels are the ones we sent."""
        scale = min(1, min(longest, self.max_side) / max(size), self.max_short_side / min(size))
        width, height = (max(1, round(side * scale)) for side in size)
        if self.min_patches:
            whole = max(self.patch, longest // self.patch * self.patch)
            width, height = self._smart_resize(width, height)
            return self._smart_resize(min(width, whole), min(height, whole))
        while math.ceil(width / self.patch) * math.ceil(height / self.patch) > self.max_patches:
            scale *= 0.995
            width, height = (max(1, round(side * scale)) for side in size)
        return width, height

    def _smart_resize(self, width: int, height: int) -> Size:
        sides = width / self.patch, height / self.patch
        across, down = (max(1, round(side)) for side in sides)
        if across * down > self.max_patches:
            across, down = (max(1, math.floor(s * math.sqrt(self.max_patches / math.prod(sides)))) for s in sides)
        elif across * down < self.min_patches:
            across, down = (math.ceil(side * math.sqrt(self.min_patches / math.prod(sides))) for side in sides)
        return across * self.patch, down * self.patch


_FAMILIES = {
    r"doubao|\bseed-?\d": Family("text", "grid", 28, 5120, 100),
    r"ui-?tars-?1[.-]5": Family("text", "pixels", 28, 16384, 100),
    r"ui-?tars": Family("text", "grid", 28, 2700, 100),
    r"qwen-?2[.-]?5": Family("text", "pixels", 28, 16384, 4),
    r"qwen": Family("tools", "grid", 32, 16384, 4),
    r"\bglm": Family("text", "grid"),
    r"claude-(3|[a-z]+-4(?![.-][7-9]\b))": Family("tools", "pixels", 28, 1568, max_side=1568),
    r"claude": Family("tools", "pixels", 28, 4784, max_side=2576),
    r"\bgpt-(4|5(?!\.[2-9]))|(^|/)o\d\b": Family("tools", "pixels", 32, 1536, max_side=2048, max_short_side=768),
    r"\bgpt-\d": Family("tools", "pixels", 32, 2500, max_side=2048),
}


def family_of(name: str) -> Family:
    """Gemini and unknown models get function calling on the grid, which no resizing can shift."""
    name = name.lower().replace("_", "-")
    return next((family for pattern, family in _FAMILIES.items() if re.search(pattern, name)), Family())
