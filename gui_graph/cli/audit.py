"""`gui-graph audit`, which reads the archive alone."""

import time
from dataclasses import asdict
from datetime import datetime
from math import inf
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gui_graph.cli.output import Result, brief
from gui_graph.cli.rm import SECONDS
from gui_graph.errors import UsageError

if TYPE_CHECKING:
    from gui_graph.archive.audit import Entry

OutcomeKind = Literal["done", "no_effect", "refused", "error", "unknown"]


def audit(
    run: Annotated[str | None, typer.Option("--run", metavar="RUN", help="Only this run.")] = None,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help="From 2027-01-31T09:00, or an age: 2h.")] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="Before this time or age.")] = None,
    app: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this app. * is a wildcard.")] = None,
    action: Annotated[str | None, typer.Option(metavar="TYPE", help="Only this action, such as click.")] = None,
    verdict: Annotated[Literal["allow", "ask", "refuse"] | None, typer.Option(help="What the policy said.")] = None,
    approver: Annotated[str | None, typer.Option(metavar="NAME", help="Who answered. * is a wildcard.")] = None,
    outcome: Annotated[OutcomeKind | None, typer.Option(help="What came of it.")] = None,
) -> Result:
    """List every action of every run, oldest first."""
    from gui_graph.actions import ACTIONS
    from gui_graph.archive import audit as journals
    from gui_graph.archive.archive import Archive

    if action is not None and action not in ACTIONS:
        raise UsageError(f"--action cannot be {action!r}. The actions are: {', '.join(ACTIONS)}.")
    span = _time("--since", since, -inf), _time("--until", until, inf)
    entries = journals.audit(Archive(), run, journals.Filter(*span, app, action, verdict, approver, outcome))
    return Result({"actions": [_fields(it) for it in entries]}, [_line(it) for it in entries] or ["No actions."])


def _time(flag: str, when: str | None, default: float) -> float:
    if when is None:
        return default
    try:
        if when[-1:] in SECONDS and when[:-1].replace(".", "", 1).isdecimal():
            return time.time() - float(when[:-1]) * SECONDS[when[-1]]
        return datetime.fromisoformat(when).timestamp()
    except (ValueError, OverflowError):
        raise UsageError(f"{flag} cannot be {when!r}. Give a time such as 2027-01-31T09:00, or an age: 2h.") from None


def _fields(entry: "Entry") -> dict[str, Any]:
    step = entry.step
    return {
        "time": step.time,
        "run": entry.run,
        "step": step.number,
        "abandoned": entry.abandoned,
        "action": step.action.model_dump(mode="json"),
        "target": step.target and {"role": step.target.role, "name": step.target.name},
        "window": step.window and {"title": step.window.title, "app": step.window.app},
        "verdict": {"kind": step.verdict.kind, "why": step.verdict.why},
        "approval": step.approval,
        "approver": step.approver,
        "outcome": asdict(step.outcome),
    }


def _line(entry: "Entry") -> str:
    """The action is never shortened; its `str` has no line breaks."""
    step = entry.step
    on = f" on {brief(str(step.target))}" if step.target else ""
    inside = brief(f'in "{brief(step.window.title, 100)}" ({step.window.app.strip()})') if step.window else ""
    why = f": {brief(step.verdict.why)}" if step.verdict.why else ""
    by = f", {step.approval} by {brief(step.approver)}" if step.approver else ""
    columns = (
        time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(step.time)),
        f"{entry.run} #{step.number}" + " (abandoned)" * entry.abandoned,
        f"{step.action}{on} {inside}".rstrip(),
        f"[{step.verdict.kind}{why}{by}]",
        f"{step.outcome.kind}: {brief(step.outcome.text)}",
    )
    return "  ".join(columns)
