"""How a run is told, to programs and to people."""

from typing import TYPE_CHECKING, Any

from gui_graph.cli.output import FAILED, PAUSED, SUCCEEDED, Result, counted

if TYPE_CHECKING:
    from gui_graph.archive.runs import Run
    from gui_graph.archive.steps import Usage


def summary(run: "Run") -> dict[str, Any]:
    return {
        "id": run.id,
        "instruction": run.instruction,
        "status": run.status,
        "reason": run.reason,
        "answer": run.answer,
        "structured_response": run.structured_response,
        "steps": run.record.steps,
        **usage_fields(run.usage),
        "pending": run.pending,
        "created": run.record.created,
    }


def usage_fields(usage: "Usage") -> dict[str, Any]:
    return {"model_calls": usage.model_calls, "tokens": usage.total_tokens, "cost": usage.cost}


def spent(usage: "Usage") -> str:
    return counted(usage.total_tokens, "token") + ("" if usage.cost is None else f", ${usage.cost:.4f}")


def ending(run: "Run") -> Result:
    """What `run`, `resume` and `fork` return."""
    code = {"succeeded": SUCCEEDED, "failed": FAILED}.get(run.status, PAUSED)
    return Result(summary(run), [headline(run), *verdict(run), *ways_on(run)], code)


def headline(run: "Run") -> str:
    counts = f"{counted(run.record.steps, 'step')}, {counted(run.usage.model_calls, 'model call')}"
    return f"Run {run.id}: {run.status} ({counts}, {spent(run.usage)})"


def verdict(run: "Run") -> list[str]:
    if run.status == "succeeded" or run.reason is None:
        return [f"Answer: {run.answer}"] if run.answer else []
    lines = [f"{'Question' if awaited(run) == 'question' else 'Reason'}: {run.reason['message']}"]
    if run.pending and awaited(run) == "approval":
        for number, request in enumerate(run.pending["action_requests"], 1):
            arguments = ", ".join(f"{name}={value!r}" for name, value in request["args"].items())
            call, purpose = f"{request['name']}({arguments})", request["description"]
            lines.append(f"  {number}. {call}" + ("" if purpose == call else f"  # {purpose}"))
    return lines


def awaited(run: "Run") -> str:
    """`approval`, `question`, or nothing if the run needs no person's word."""
    code = run.reason["code"] if run.reason and run.pending else ""
    return code if code in ("approval", "question") else ""


def ways_on(run: "Run") -> list[str]:
    resume = f"gui-graph resume {run.id}"
    if run.status != "paused":
        return []
    if awaited(run) == "approval":
        return [f"To approve: {resume} --approve", f"To reject:  {resume} --reject [--message TEXT]"]
    return [f"To answer: {resume} --message TEXT" if awaited(run) else f"To go on: {resume}"]
