"""Keeps a parent graph's answer to one of our interrupts from answering the next one too.

LangGraph stores a `Command(resume=...)` that names no interrupt with the parent's checkpoint, which does not move on
while a subgraph runs. So every later `invoke(None)` would hand it to us again, and approve what nobody has seen.
"""

import time

from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_SCRATCHPAD, NULL_TASK_ID, RESUME

WRITE_LAG = 1.0


def has_answer(config: RunnableConfig) -> bool:
    return config["configurable"][CONFIG_KEY_SCRATCHPAD].get_null_resume(False) is not None


def forget_answer(config: RunnableConfig) -> None:
    """Call it before each new pause is checkpointed."""
    given = config["configurable"]
    given[CONFIG_KEY_SCRATCHPAD].get_null_resume(True)
    if (saver := given.get(CONFIG_KEY_CHECKPOINTER)) is None:
        return
    own = given["checkpoint_ns"].rpartition("|")[0]
    places = [
        {"configurable": {"thread_id": given["thread_id"], "checkpoint_ns": namespace, "checkpoint_id": checkpoint}}
        for namespace, checkpoint in given["checkpoint_map"].items()
        if namespace != own
    ]
    deadline = time.monotonic() + WRITE_LAG
    while time.monotonic() < deadline:
        for stored in filter(None, map(saver.get_tuple, places)):
            if any(it[:2] == (NULL_TASK_ID, RESUME) and it[2] is not None for it in map(tuple, stored.pending_writes)):
                saver.put_writes(stored.config, [(RESUME, None)], NULL_TASK_ID)
                return
        time.sleep(0.02)  # The parent writes it in the background, and tells nobody when it has.
