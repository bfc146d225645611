"""What is done around every node: find the session, turn faults into pauses, keep the run's record current."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.runtime import Runtime

from gui_graph import events
from gui_graph.errors import ArchiveError, DesktopError, ModelUnavailable, UsageError
from gui_graph.graph import parents
from gui_graph.graph.pause import RESTORED, request
from gui_graph.graph.session import SESSION, Session
from gui_graph.graph.state import AgentState, ended, paused

Work = Callable[[AgentState, Session], AgentState]
STOPPED = paused("stopped", "The run was stopped.")


def node(work: Work) -> Callable[..., AgentState]:
    name = work.__name__

    def run(state: AgentState, config: RunnableConfig, runtime: Runtime[Any]) -> AgentState:
        session, info = config["configurable"].get(SESSION), runtime.execution_info
        if not isinstance(session, Session) or info is None:
            raise UsageError("A gui-graph node runs only in a graph that was compiled from `create_gui_builder`.")
        with session.busy:
            if session.closed:
                return {}
            # A retry of the parent's node adds a counter to the namespace, and is still the same caller.
            caller = [part for part in info.checkpoint_ns.split("|")[:-1] if not part.isdigit()]
            session.caller = repr((info.thread_id, caller)) if caller else ""
            session.task_id, session.write = info.task_id, runtime.stream_writer
            session.answered = session.answered or (bool(caller) and parents.has_answer(config))
            if name == "start":
                return _recorded(state, work(state, session), session, config)
            if session.open(state["run_id"]).record.driver != state["driver"]:
                return {"driver": ""}
            began = time.monotonic()
            stopped = session.stop.is_set() and name in ("screenshot", "decide")
            update = STOPPED.copy() if stopped else _guarded(work, state, session)
            if session.task_id in session.run.journal.entries:  # Even if a fault struck before the node could say so.
                update.setdefault("head", session.task_id)
            spent = update.get("spent", state["spent"])
            update["spent"] = spent | {"seconds": spent["seconds"] + time.monotonic() - began}
            return _recorded(state, update, session, config)

    return run


def _guarded(work: Work, state: AgentState, session: Session) -> AgentState:
    try:
        if session.run.status != "running" and work.__name__ != "pause":
            session.save(status="running", reason=None, pending=None, waiting=None)
        return work(state, session)
    except ModelUnavailable as error:
        return paused(error.code, str(error))
    except DesktopError as error:
        return STOPPED.copy() if session.stop.is_set() else paused("desktop_unreachable", str(error))
    except ArchiveError as error:
        return paused("archive_error", str(error))


def _recorded(state: AgentState, update: AgentState, session: Session, config: RunnableConfig) -> AgentState:
    reason = update.get("reason")
    if update.get("status") == "paused" and reason and session.options.unattended and reason["code"] != "stopped":
        update |= ended("failed", reason["code"], f"{reason['message']} Nobody attends this run, so it ends here.")
    now, record = state | update, session.run.record
    steps = session.run.journal.count(now["head"])
    if (now["status"], now["reason"], steps) == (record.status, record.reason, record.steps) and "status" not in update:
        return update
    pending = request(now) if now["status"] == "paused" else None
    if pending and session.answered:
        parents.forget_answer(config)
    asking = now["reason"] and now["reason"]["code"] in ("approval", "question")
    with suppress(*[ArchiveError] * (pending is not None)):  # A full disk must not keep the run from pausing.
        session.save(
            **{key: now.get(key) for key in ("status", "reason", "answer", "structured_response")},
            steps=steps,
            pending=pending,
            waiting={key: now.get(key) for key in RESTORED} if pending and asking else None,
        )
    if now["status"] != "running":
        session.emit(events.RunEnded, now["status"], now["reason"], now["answer"], session.run.usage)
    return update
