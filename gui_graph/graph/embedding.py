"""The graph in the shapes that other agents take: a node, a tool, and a graph over messages."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NotRequired

from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel, Field

from gui_graph.errors import BusyError, UsageError
from gui_graph.graph.state import AgentOutput

Graph = Runnable[Any, Any]
Input = str | Callable[[Any], str | Mapping[str, Any]]
Output = Mapping[str, str] | Callable[[Any], Mapping[str, Any]] | None

DESCRIPTION = (
    "Do a task on the desktop with mouse and keyboard, and report how it ended. "
    "Its actions are real, so do not ask again for work that has been done."
)


class Task(BaseModel):
    instruction: str = Field(description="The whole task, with every value that it needs.")
    run_id: str = Field("", description="An earlier call's run_id, to get that task's result or carry it on.")


class _Conversation(MessagesState):
    structured_response: NotRequired[Any]


def as_node(graph: Graph, input: Input, output: Output) -> Graph:
    if isinstance(output, Mapping) and (unknown := set(output.values()) - set(AgentOutput.__annotations__)):
        raise UsageError(f"The output has no key {min(unknown)!r}. It has: {', '.join(AgentOutput.__annotations__)}.")

    def task(state: Any) -> Mapping[str, Any]:
        given = dict(state).get(input) if isinstance(input, str) else input(state)
        return dict(given) if isinstance(given, Mapping) else {"instruction": given}

    def update(result: Mapping[str, Any]) -> Mapping[str, Any]:
        if callable(output):
            return output(result)
        keys = {"status": "status", "answer": "answer"} if output is None else output
        return {theirs: result.get(ours) for theirs, ours in keys.items()}

    return RunnableLambda(task) | graph | RunnableLambda(update)


def as_tool(graph: Graph, name: str, description: str | None) -> BaseTool:
    def refuse(failed: Mapping[str, Any]) -> str:
        raise ToolException(str(failed["error"]))

    # The calling model can mend a wrong id or wait for a busy screen, so it is told.
    chain = (graph | RunnableLambda(_summary)).with_fallbacks(
        [RunnableLambda(refuse)], exceptions_to_handle=(UsageError, BusyError), exception_key="error"
    )

    async def call(**task: str) -> str:
        return await chain.ainvoke(task)

    return StructuredTool(
        name=name,
        description=description or DESCRIPTION,
        args_schema=Task,
        func=lambda **task: chain.invoke(task),
        coroutine=call,
        handle_tool_error=True,
    )


def as_subagent(graph: Graph, name: str) -> CompiledStateGraph[Any, Any, Any, Any]:
    def task(state: _Conversation) -> str:
        return next((str(it.text) for it in reversed(state["messages"]) if isinstance(it, HumanMessage)), "")

    def reply(result: Mapping[str, Any]) -> dict[str, Any]:
        done = result["status"] == "succeeded"
        said = result["answer"] or "Done." if done else f"The task was not done: {result['reason']['message']}"
        data = {} if result["structured_response"] is None else {"structured_response": result["structured_response"]}
        return {"messages": [AIMessage(said, name=name)], **data}

    builder = StateGraph(_Conversation).add_node("gui", as_node(graph, task, reply)).add_edge(START, "gui")
    return builder.compile(name=name)


def _summary(result: Mapping[str, Any]) -> str:
    keys = ("status", "reason", "answer", "structured_response", "run_id")
    return json.dumps({key: result[key] for key in keys if result.get(key) is not None}, ensure_ascii=False)
