"""Finds and fills the prompt templates."""

from pathlib import Path

import jinja2

from gui_graph.errors import UsageError

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the folder inside the package; a checkout holds it beside the package.
_BUILT_IN = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"


class Prompts:
    """The built-in templates, less those that `folder` replaces. Every one of them can use `shared`."""

    def __init__(self, folder: str | None, **shared: object) -> None:
        names = sorted(path.name for path in _BUILT_IN.glob("*.jinja"))
        own = [] if folder is None else [Path(folder).expanduser()]
        if own and not any((own[0] / name).is_file() for name in names):
            raise UsageError(f"The prompts folder {folder} is missing, or holds none of {', '.join(names)}.")
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader([*own, _BUILT_IN]),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        environment.globals.update(shared)
        self._templates = {}
        for name in names:
            try:
                self._templates[name] = environment.get_template(name)
            except (jinja2.TemplateError, OSError, UnicodeError) as error:
                raise UsageError(f"The prompt {name} cannot be read: {error}. Correct it, or remove it.") from None

    def render(self, name: str, /, **values: object) -> str:
        try:
            return self._templates[f"{name}.jinja"].render(values).strip()
        except jinja2.TemplateError as error:
            raise UsageError(f"The prompt {name}.jinja is wrong: {error}. Correct it, or remove it.") from None
