"""Fills the templates. They escape every value, so text from a task, a model or a screen stays text."""

import json
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gui_graph.archive.runs import Run
from gui_graph.archive.steps import Note
from gui_graph.views import marks, shots, wording

Pictured = Callable[[Path | None], shots.Embedded | None]


@cache
def asset(name: str) -> Markup:
    """A style sheet or script of ours."""
    return Markup((Path(__file__).with_name("templates") / name).read_text(encoding="utf-8"))


def pictures(width: int) -> Pictured:
    """Embeds each picture once."""
    return cache(partial(shots.embed, width=width))


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def _timing(run: Run) -> dict[str, float]:
    total: Counter[str] = Counter()
    for step in run.steps:
        total.update(step.timing)
    return dict(total)


_TEMPLATES = Environment(
    loader=PackageLoader("gui_graph.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(asset=asset, shots=shots, label=wording.label, timing=_timing, lazy=False)
_TEMPLATES.filters.update(clip=wording.clip, duration=wording.duration, counted=wording.counted, path=marks.svg_path)
_TEMPLATES.filters["json"] = partial(json.dumps, indent=2, ensure_ascii=False)
_TEMPLATES.tests["note"] = lambda entry: isinstance(entry, Note)
