"""Calls the user's LangChain tools."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import wait
from threading import Event

from langchain_core.tools import BaseTool

from gui_graph.actions import CallTool
from gui_graph.archive.steps import Outcome
from gui_graph.control.jobs import in_background
from gui_graph.errors import Stopped

LONGEST_RESULT = 16_000


def call_tool(tools: Sequence[BaseTool], action: CallTool, stop: Event) -> Outcome:
    tool = next((tool for tool in tools if tool.name == action.name), None)
    if tool is None:
        return Outcome("error", f"there is no tool {action.name!r}")
    async_only = getattr(tool, "func", True) is None
    call = in_background(lambda: asyncio.run(tool.ainvoke(action.args)) if async_only else tool.invoke(action.args))
    while not wait([call], 0.05).done:
        if stop.is_set():
            raise Stopped("the run was stopped while the tool was still at work")
    try:
        result = call.result()
    except Exception as error:
        return Outcome("error", f"the tool raised {type(error).__name__}: {error}"[:LONGEST_RESULT])
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
    cut = f" [cut; it has {len(text)} characters]" if len(text) > LONGEST_RESULT else ""
    return Outcome("done", f"the tool returned: {text[:LONGEST_RESULT]}{cut}")
