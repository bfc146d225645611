"""A run's append-only journal: intent before each action, and the outcome after.

Steps and notes each name the one before them, so replaying from a checkpoint adds a branch and erases nothing.
"""

import os
import time
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from gui_graph.archive.files import writing
from gui_graph.archive.pictures import Pictures
from gui_graph.archive.steps import Note, Outcome, Step, Usage


@dataclass(frozen=True)
class _Intent:
    kind: Literal["intent", "inherited"]
    """`inherited`: a step that the run which this one forked from took."""
    parent: str
    step: Step


@dataclass(frozen=True)
class _Result:
    kind: Literal["outcome"]
    id: str
    outcome: Outcome
    timing: dict[str, float]
    after: str = ""
    picture_after: str = ""


@dataclass(frozen=True)
class _Said:
    kind: Literal["note"]
    parent: str
    note: Note


@dataclass(frozen=True)
class _Call:
    kind: Literal["call"]
    time: float
    seconds: float
    usage: Usage
    reply: str = ""


_Line = _Intent | _Result | _Said | _Call
_LINE: TypeAdapter[_Line] = TypeAdapter(Annotated[_Line, Field(discriminator="kind")])


class Journal:
    """Reads the whole file once. Only the holder of the run's lock may write."""

    def __init__(self, path: Path, pictures: Pictures) -> None:
        self.path, self._pictures = path, pictures
        self.entries: dict[str, Step | Note] = {}
        self.parents: dict[str, str] = {}
        self.inherited: set[str] = set()
        """The ids of the steps that came with a fork."""
        self.tip = ""
        """The newest step or note."""
        self.usage = Usage()
        self._calls: list[_Call] = []
        self._lock = Lock()
        data = path.read_bytes() if path.exists() else b""
        self._torn = bool(data) and not data.endswith(b"\n")
        for line in data.split(b"\n"):
            try:
                self._take(_LINE.validate_json(line))
            except ValidationError:  # Cut off by a crash or a full disk; nothing was done on the strength of it.
                continue

    def history(self, head: str | None = None) -> list[Step | Note]:
        """The steps and notes that lead to `head`, by default the newest."""
        head = self.tip if head is None else head
        chain = []
        while head in self.entries:
            chain.append(self.entries[head])
            head = self.parents[head]
        return chain[::-1]

    def steps(self, head: str | None = None) -> list[Step]:
        return [entry for entry in self.history(head) if isinstance(entry, Step)]

    @property
    def open_replies(self) -> tuple[str, ...]:
        """The replies since the last step, which have led to none."""
        return tuple(call.reply for call in self._calls if call.reply)

    def count(self, head: str) -> int:
        """How many steps lead to `head`."""
        while isinstance(entry := self.entries.get(head), Note):
            head = self.parents[head]
        return entry.number if entry else 0

    def step(self, step_id: str) -> Step:
        step = self.entries[step_id]
        assert isinstance(step, Step)
        return step

    def begun(self, step_id: str, parent: str) -> Step | None:
        """The step that an earlier try at this point began, if there was one. It must not be carried out again."""
        if step_id in self.entries:
            return self.step(step_id)
        # A resume by checkpoint id looks like a replay, but a step that was never verified gives it away.
        tip = self.entries.get(self.tip)
        return tip if isinstance(tip, Step) and not tip.after and self.parents[tip.id] == parent else None

    def begin(self, step: Step, parent: str, *, inherited: bool = False) -> Step:
        """On disk when this returns."""
        names = {key: Path(path.name) for key in ("picture", "picture_after") if (path := getattr(step, key))}
        stored = replace(step, **names)  # type: ignore[arg-type]
        self._append(_Intent("inherited" if inherited else "intent", parent, stored), durable=not inherited)
        return self.step(step.id)

    def conclude(
        self, step_id: str, outcome: Outcome, timing: dict[str, float], after: str = "", picture: str = ""
    ) -> Step:
        """Without `after`, what is known until the screen has been seen."""
        self._append(_Result("outcome", step_id, outcome, timing, after, picture))
        return self.step(step_id)

    def note(self, note: Note, parent: str) -> str:
        if note.id not in self.entries:
            self._append(_Said("note", parent, note))
        return note.id

    def call(self, usage: Usage, seconds: float, reply: str) -> None:
        """A model call. The next step is charged with it."""
        self._append(_Call("call", time.time(), seconds, usage, reply))

    def _append(self, line: _Line, *, durable: bool = False) -> None:
        with self._lock, writing(self.path):
            data = b"\n" * self._torn + _LINE.dump_json(line) + b"\n"
            self._torn = True
            with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(data)
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            self._torn = False
            self._take(line)

    def _take(self, line: _Line) -> None:
        match line:
            case _Call():
                self._calls.append(line)
                self.usage += line.usage
            case _Said():
                self._link(line.note, line.parent)
            case _Intent(step=step):
                if line.kind == "inherited":
                    self.inherited.add(step.id)
                if self._calls:
                    step = replace(
                        step,
                        reply=self._calls[-1].reply,
                        unused_replies=self.open_replies[: -1 if self._calls[-1].reply else None],
                        usage=sum((call.usage for call in self._calls), Usage()),
                        timing={"model": sum(call.seconds for call in self._calls), **step.timing},
                    )
                    self._calls = []
                located = replace(step, picture=self._path(step.picture), picture_after=self._path(step.picture_after))
                self._link(located, line.parent)
            case _Result() if line.id in self.entries:
                step = self.step(line.id)
                self.entries[line.id] = replace(
                    step,
                    outcome=line.outcome,
                    timing=step.timing | line.timing,
                    after=line.after,
                    picture_after=self._path(line.picture_after),
                )

    def _link(self, entry: Step | Note, parent: str) -> None:
        # If the parent's line is damaged, what came before it still counts.
        self.parents[entry.id] = parent if parent in self.entries or not parent else self.tip
        self.entries[entry.id] = entry
        self.tip = entry.id

    def _path(self, name: Path | str | None) -> Path | None:
        return self._pictures.path(name) if name else None
