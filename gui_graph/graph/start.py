"""Check the input, and reset what an earlier task on this thread left."""

import hashlib
import uuid
from itertools import count

from gui_graph.actions import MAX_TEXT
from gui_graph.errors import UsageError
from gui_graph.graph.session import Session
from gui_graph.graph.state import AgentState, Spent


def start(state: AgentState, session: Session) -> AgentState:
    """For a run that exists, the state is rebuilt from the archive, so no work is done twice."""
    instruction = check_instruction(state.get("instruction"))
    run_id, named = _run_id(state, session)
    run = session.open(run_id, session.setup.new_record(run_id, instruction, named=named))
    if state.get("driver") != "":
        run.check_task(instruction)
    record, steps = run.record, run.steps
    last = steps[-1] if steps else None
    fresh: AgentState = {
        "run_id": run_id, "status": "running", "reason": None, "finished": False,
        "answer": None, "structured_response": None, "step": len(steps), "screenshot_path": None,
        "thought": "", "action": None, "terms": None, "plan": [], "taken": False,
        "driver": uuid.uuid4().hex, "head": run.journal.tip, "observation": "", "memory": last and last.memory,
        "notice": "", "unusable": 0, "dropped": 0, "spent": Spent(steps=0, tokens=0, seconds=0.0),
    }  # fmt: skip
    if run.ended:
        fresh |= {"status": run.status, "reason": run.reason, "finished": True}
        fresh |= {"answer": run.answer, "structured_response": run.structured_response}
        if last:
            fresh |= {"thought": last.thought, "action": last.action.model_dump(mode="json")}
            fresh["screenshot_path"] = str(last.picture)
        return fresh
    run.save(driver=fresh["driver"])
    return fresh | (record.waiting or {})  # type: ignore[return-value]


def check_instruction(instruction: object) -> str:
    if not isinstance(instruction, str) or not instruction.strip():
        raise UsageError('There is no task. Give one as text: {"instruction": "..."}.')
    if len(instruction) > MAX_TEXT:
        raise UsageError(f"The task has {len(instruction):,} characters, and the limit is {MAX_TEXT:,}.")
    if any(0xD800 <= ord(character) < 0xE000 for character in instruction):
        raise UsageError("The task is not valid Unicode. Check the encoding of where it came from.")
    return instruction


def _run_id(state: AgentState, session: Session) -> tuple[str, bool]:
    """The id, and whether the caller chose it."""
    archive, given = session.setup.archive, state.get("run_id")
    if given:
        # A parent that shares the key hands back the id that we made up for its last task.
        shared = session.caller and not session.mapped and state.get("driver") != "" and given in archive
        old = archive.run(given) if shared else None
        if old is None or old.record.named or (not old.ended and old.instruction == state["instruction"]):
            return given, True
    # A parent's node gets the same id each time that it is tried, so that its retry carries the run on.
    seed = (session.caller or session.task_id, state["instruction"])
    candidates = (hashlib.sha256(repr((seed, n)).encode()).hexdigest()[:16] for n in count())
    return next(it for it in candidates if it not in archive or not archive.run(it).ended), False
