"""Kills a process that drives a run, again and again, while a real browser counts what it receives.

The scripted model trusts its history: it presses the button after the last that it is told of. So a step that
landed and was forgotten shows up as a repeat, just as one that was carried out twice does.
"""

import multiprocessing
import os
import re
import signal
import threading
from collections import Counter
from dataclasses import dataclass

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from gui_graph import (
    AgentState,
    Archive,
    Click,
    Finished,
    GUIAgent,
    create_gui_agent,
    postgres_checkpointer,
    sqlite_checkpointer,
)  # fmt: skip
from gui_graph.desktop import X11Desktop
from gui_graph.testing import ScriptedModel

PAGE = "".join(f"<button id=b{n} onclick='log({n}); style.background = \"#fc0\"'>N{n}</button>" for n in range(60))
NODES = ("start", "screenshot", "decide", "execute", "verify", "pause")
MOMENTS = [f"{edge} {node}" for node in NODES for edge in ("before", "after")] + [
    "before input",
    "after input",
    "random",
]
ENTRANCES = ("agent", "graph", "nested")


@dataclass(frozen=True)
class Trial:
    run_id: str
    entrance: str
    postgres: str | None
    home: str
    screen: dict[str, str]


class Killer(BaseCallbackHandler):
    def __init__(self, moment, delay):
        self.moment, self.delay, self.names = moment, delay, {}

    def at(self, moment):
        if moment == self.moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_chain_start(self, serialized, inputs, *, run_id, name=None, **_):
        if self.moment == "random" and name == "decide" and name not in self.names.values():  # Past the start-up.
            threading.Timer(self.delay, self.at, ["random"]).start()
        self.names[run_id] = name
        self.at(f"before {name}")

    def on_chain_end(self, outputs, *, run_id, **_):
        self.at(f"after {self.names[run_id]}")


def drive(trial, moment, delay):
    """Starts the run or carries it on, until it is killed; with no `moment`, until it ends."""
    killer = Killer(moment, delay)

    class Doomed(X11Desktop):
        def button(self, button, down):
            killer.at("before input")
            super().button(button, down)
            killer.at("" if down else "after input")

    def reply(request):
        told = [int(n) for n in re.findall(r'click\(.*"N(\d+)"', request.text.rpartition("<screen>")[0])]
        first = max(told, default=-1) + 1
        if (moment is None and first) or first > 56:
            return Finished()
        return [Click(element=request.element(f"N{n}")) for n in (first, first + 1)]

    saver = postgres_checkpointer(trial.postgres) if trial.postgres else sqlite_checkpointer(Archive(trial.home))
    arguments = {
        "desktop": Doomed(trial.screen["DISPLAY"], env=trial.screen),
        "archive": trial.home,
        "approval": "always" if moment and "pause" in moment else "never",
        "max_steps": 1000,
    }
    if trial.entrance == "agent":
        agent = GUIAgent(ScriptedModel(reply), checkpointer=saver, **arguments)
        agent.graph = agent.graph.with_config(callbacks=[killer])
        run = agent.run("Press them all", run_id=trial.run_id)
        while not run.ended:
            run = agent.resume(run, "approve")
        return
    graph = create_gui_agent(ScriptedModel(reply), checkpointer=saver, **arguments)
    options = {}
    if trial.entrance == "nested":
        graph = StateGraph(AgentState).add_node("gui", graph).add_edge(START, "gui").compile(saver)
        options = {"durability": "sync"}
    config = {"configurable": {"thread_id": trial.run_id}, "callbacks": [killer]}
    task = None if saver.get_tuple(config) else {"instruction": "Press them all", "run_id": trial.run_id}
    while "__interrupt__" in graph.invoke(task, config, **options):
        task = Command(resume="approve")


def suffer(stage, trial, moments, rng):
    """Kills the run at each of the moments, lets it finish, and returns the counts of what went how."""
    stage.show(PAGE)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "langgraph.checkpoint.postgres"])
    counts = Counter()
    for moment in [*moments, None]:
        process = context.Process(target=drive, args=(trial, moment, rng.uniform(0, 0.7)))
        process.start()
        process.join(100)
        hung, code = process.is_alive(), process.exitcode
        process.kill()
        assert not hung and code in (0, -signal.SIGKILL), f"{moment}: exit code {code}"
        counts["kills"] += code != 0
    stage.js("0")
    run = Archive(trial.home).run(trial.run_id)
    assert run.status == "succeeded", run
    told = {int(step.target.name[1:]): step.outcome.kind for step in run.steps if step.target}
    counts["actions"] += len(stage.log)
    counts["repeats"] += len(stage.log) - len(set(stage.log))
    counts["landed but not told"] += len(set(stage.log) - set(told))
    counts["told but not landed"] += sum(kind == "done" and n not in stage.log for n, kind in told.items())
    counts["in doubt"] += sum(kind == "unknown" for kind in told.values())
    return counts


def moments_for(rng, extra_random):
    """Every moment once. `start` is passed only at the beginning, so it comes first."""
    rest = MOMENTS[2:] + ["random"] * extra_random
    rng.shuffle(rest)
    return MOMENTS[:2] + rest
