"""The nodes and the edges between them."""

from collections.abc import Callable
from typing import Any

from langgraph.graph import END, START
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer

from gui_graph.graph.compiled import GUIGraph, GUIGraphBuilder
from gui_graph.graph.decide import decide
from gui_graph.graph.execute import execute
from gui_graph.graph.node import node
from gui_graph.graph.pause import pause
from gui_graph.graph.screenshot import screenshot
from gui_graph.graph.setup import Model, Setup
from gui_graph.graph.start import start
from gui_graph.graph.state import AgentState
from gui_graph.graph.verify import verify


def create_gui_builder(model: Model, **arguments: Any) -> GUIGraphBuilder:
    """The uncompiled graph, for adding nodes. It takes the arguments of `create_gui_agent`."""
    builder = GUIGraphBuilder(Setup(model, **arguments))
    for work in (start, screenshot, decide, execute, verify, pause):
        builder.add_node(work.__name__, node(work))

    def edges(source: str, choose: Callable[[AgentState], str], *targets: str) -> None:
        def route(state: AgentState) -> str:
            if not state["driver"]:  # Another thread has driven the run since, so catch up with its journal.
                return "start"
            return END if state["finished"] else "pause" if state["status"] == "paused" else choose(state)

        builder.add_conditional_edges(source, route, sorted({*targets, "start", "pause", END}))

    builder.add_edge(START, "start")
    edges("start", lambda _: "screenshot", "screenshot")
    edges("screenshot", lambda _: "decide", "decide")
    edges("decide", lambda state: "execute" if state["action"] else "screenshot", "execute", "screenshot")
    edges("execute", lambda state: "verify" if state["taken"] else "screenshot", "verify", "screenshot")
    edges("verify", lambda _: "screenshot", "screenshot")
    edges("pause", lambda state: "execute" if state["action"] else "screenshot", "execute", "screenshot")
    return builder


def create_gui_agent(
    model: Model,
    *,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
    interrupt_before: list[str] | None = None,
    interrupt_after: list[str] | None = None,
    name: str = "gui_agent",
    **arguments: Any,
) -> GUIGraph:
    """A compiled graph in which `model` works a desktop. Its input is `{"instruction": ...}`.

    Args:
        model: A LangChain model id, a chat model, or a `Decider`.
        checkpointer: None by default, which suits a subgraph.
        **arguments: `desktop` (or a factory, called per run; default: the user's screen), `tools`, `hooks`,
            `secrets`, `success`, `judge`, `response_format`, `archive`, and any field of `Options`, such as `dialect`,
            `approval` and `max_steps`.
    """
    return create_gui_builder(model, **arguments).compile(
        checkpointer, store=store, interrupt_before=interrupt_before, interrupt_after=interrupt_after, name=name
    )
