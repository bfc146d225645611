"""The only `interrupt()`. The node before has written `paused` and the reason."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from langgraph.types import interrupt

from gui_graph import events
from gui_graph.actions import AskUser, load_action
from gui_graph.archive.steps import Note, Outcome, Step, Verdict
from gui_graph.control.targets import target, target_window
from gui_graph.errors import ArchiveError, UsageError
from gui_graph.graph.answers import GO_ON, Answer, action_request, read_answer
from gui_graph.graph.session import Session
from gui_graph.graph.state import AgentState, Planned, Spent, ended, think_again

RESTORED = ("status", "reason", "action", "plan", "thought", "step", "screenshot_path", "observation", "spent")
"""The keys that bring a pending approval or question back."""


def pause(state: AgentState, session: Session) -> AgentState:
    asking, answer = request(state), None
    while answer is None:
        try:
            answer = read_answer(session.setup.secrets.redact(interrupt(asking)), asking)
        except UsageError as error:  # LangGraph keeps every answer, so raising would spoil all later ones.
            asking = asking | {"error": str(error)}
    code = asking["reason"]["code"]
    update: AgentState = {"status": "running", "reason": None, "taken": False}
    if answer.allow_rest:
        session.run.save(allow_rest=True)
    if answer.allow_app and asking["app"]:
        session.run.save(allowed_apps=[*session.run.record.allowed_apps, asking["app"]])
    if code == "approval" and answer.type in ("approve", "edit"):
        return update | _approved(state["plan"], answer, session.task_id) | _said(answer, state["head"], session)
    update |= think_again("The run was paused, and the screen may have changed meanwhile.") | {"dropped": 0}
    if code in ("approval", "question"):
        return update | _answered(state, answer, session)
    if answer.type == "reject":
        return ended("failed", "cancelled", answer.message or "The user ended the run.")
    if code.endswith("_budget"):
        update["spent"] = Spent(steps=0, tokens=0, seconds=0.0)
    return update | _said(answer, state["head"], session)


def request(state: AgentState) -> dict[str, Any]:
    """The interrupt's value: LangChain's human-in-the-loop request, with the reason and the picture beside it."""
    reason = state["reason"]
    assert reason is not None
    if reason["code"] == "approval":
        asked = [action_request(load_action(it["action"])) for it in _asked(state["plan"])]
        allowed = ["approve", "edit", "reject", "respond"]
    elif reason["code"] == "question":
        asked, allowed = [action_request(AskUser(question=reason["message"]))], GO_ON
    else:
        asked = [{"name": "resume", "args": {}, "description": reason["message"]}]
        allowed = GO_ON
    return {
        "action_requests": asked,
        "review_configs": [{"action_name": it["name"], "allowed_decisions": allowed} for it in asked],
        "app": _asked(state["plan"])[-1]["terms"]["app"] if reason["code"] == "approval" else "",
        **{key: state.get(key) for key in ("run_id", "reason", "thought", "screenshot_path")},
    }


def _asked(plan: list[Planned]) -> list[Planned]:
    return [it for it in plan if it["terms"]["approval"] == "asked"]


def _approved(plan: list[Planned], answer: Answer, grant: str) -> AgentState:
    asked = _asked(plan)
    words, rest = ["approved"] * len(asked), plan[len(asked) :]
    if answer.action is not None:  # What the model planned after it followed from the action as it was.
        asked[-1], words[-1], rest = asked[-1] | {"action": answer.action.model_dump(mode="json")}, "edited", []
    granted: list[Planned] = []
    for place, (it, word) in enumerate(zip(asked, words, strict=True)):
        terms = it["terms"] | {"approval": word, "approver": answer.by, "grant": f"{grant}/{place}"}
        granted.append(Planned(action=it["action"], terms=terms | {"approved": it["action"]}))
    return {"action": granted[0]["action"], "terms": granted[0]["terms"], "plan": granted[1:] + rest}


def _answered(state: AgentState, answer: Answer, session: Session) -> AgentState:
    """The action is not carried out, and the answer is its outcome."""
    journal, action = session.run.journal, load_action(state["action"])
    step = Step(session.task_id, journal.count(state["head"]) + 1, action, state["thought"], time=time.time())  # type: ignore[arg-type]
    if not isinstance(action, AskUser):
        said = f", and said: {answer.message}" if answer.message else ". Do not try it again"
        step = replace(step, approval="rejected", outcome=Outcome("refused", f"the user rejected it{said}"))
        terms = _asked(state["plan"])[-1]["terms"]
        step = replace(step, approver=answer.by, verdict=Verdict("ask", terms["why"]))
        with suppress(ArchiveError):
            shown = session.run.pictures.observation(terms["basis"])
            step = replace(step, target=target(action, shown), window=target_window(action, shown))
    elif answer.message:
        step = replace(step, outcome=Outcome("done", f"the user answered: {answer.message}"))
    else:
        said = "will not answer" if answer.type == "reject" else "gave no answer, and says to carry on"
        step = replace(step, outcome=Outcome("done", f"the user {said}"))
    if step.id not in journal.entries:
        seen, picture = state["observation"], session.run.pictures.path(state["screenshot_path"] or "")
        step = replace(step, before=seen, after=seen, picture=picture, picture_after=picture, memory=state["memory"])
        session.emit(events.StepEnded, journal.begin(step, state["head"]))
    return {"head": step.id, "spent": state["spent"] | {"steps": state["spent"]["steps"] + 1}}


def _said(answer: Answer, head: str, session: Session) -> AgentState:
    if not answer.message:
        return {}
    return {"head": session.run.journal.note(Note(session.task_id, "user", answer.message), head)}
