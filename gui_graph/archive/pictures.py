"""A run's pictures and observations, each named by the hash of its content."""

import dataclasses
import gzip
import hashlib
import io
import os
import shutil
from pathlib import Path

from PIL import Image
from pydantic import TypeAdapter

from gui_graph.archive.files import replace, writing
from gui_graph.errors import ArchiveError
from gui_graph.observation import Observation

_OBSERVATION = TypeAdapter(Observation)


def _name(data: bytes, suffix: str) -> str:
    return hashlib.sha256(data).hexdigest()[:32] + suffix


class Pictures:
    """One run's folder of them. A fork links those that it shares, so removing a run never harms another."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str | Path) -> Path:
        return self.folder / Path(name).name

    def add(self, data: bytes, suffix: str) -> str:
        name = _name(data, suffix)
        try:
            self.read(name)
        except ArchiveError:
            replace(self.path(name), data)
        return name

    def read(self, name: str | Path) -> bytes:
        path = self.path(name)
        try:
            data = path.read_bytes()
        except OSError as error:
            raise ArchiveError(f"Cannot read {path}: {error.strerror}.") from error
        if _name(data, path.suffix) != path.name:
            raise ArchiveError(f"{path} is damaged.")
        return data

    def image(self, name: str | Path) -> Image.Image:
        return Image.open(io.BytesIO(self.read(name))).convert("RGB")

    def add_observation(self, observation: Observation) -> str:
        data = _OBSERVATION.dump_json(observation, exclude_defaults=True, exclude={"path"})
        return self.add(gzip.compress(data, compresslevel=1, mtime=0), ".gz")  # A busy page's elements take 60 kB.

    def observation(self, name: str) -> Observation:
        stored = _OBSERVATION.validate_json(gzip.decompress(self.read(name)))
        return dataclasses.replace(stored, path=self.path(stored.picture))

    def share(self, name: str | Path, other: "Pictures") -> None:
        """Give `other` this file, unless it is lost."""
        source, target = self.path(name), other.path(name)
        if source.is_file() and not target.exists():
            with writing(target):
                try:
                    os.link(source, target)
                except OSError:  # Not every file system has hard links.
                    shutil.copyfile(source, target)
