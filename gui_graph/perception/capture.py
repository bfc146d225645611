"""A screen's pixels, addressed by screen coordinates."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from gui_graph.desktop.protocol import Frame
from gui_graph.observation import Box

ARCHIVE_QUALITY = 88


@dataclass(frozen=True, eq=False)
class Capture:
    """The pixels of `box`. A `lossy` one has been through the archive's JPEG."""

    pixels: Frame
    box: Box
    lossy: bool = False

    @classmethod
    def decode(cls, image: Image.Image, box: Box) -> "Capture":
        pixels = np.frombuffer(image.tobytes("raw", "BGRX"), np.uint32).reshape(image.height, image.width)
        return cls(pixels, box, lossy=True)

    def index(self, box: Box) -> tuple[slice, slice]:
        """The rows and columns of `pixels` that lie in `box`."""
        left, top, right, bottom = box.clip(self.box)
        return slice(top - self.box.top, bottom - self.box.top), slice(left - self.box.left, right - self.box.left)

    def crop(self, box: Box) -> "Capture":
        return Capture(self.pixels[self.index(box)], box.clip(self.box), self.lossy)

    @property
    def image(self) -> Image.Image:
        return Image.frombuffer("RGB", self.box.size, np.ascontiguousarray(self.pixels), "raw", "BGRX", 0, 1)

    def like(self, other: "Capture") -> "Capture":
        """This capture with the same losses as `other`, so that what has not changed is equal."""
        if self.lossy or not other.lossy:
            return self
        return Capture.decode(Image.open(io.BytesIO(encode(self.image))), self.box)


def encode(image: Image.Image) -> bytes:
    """The JPEG that the archive keeps; a PNG would take as long as the rest of a step."""
    file = io.BytesIO()
    image.save(file, "jpeg", quality=ARCHIVE_QUALITY, subsampling=0)
    return file.getvalue()
