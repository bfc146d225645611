"""What a run sends on LangGraph's custom stream, at four levels: run, step, model call and action."""

from dataclasses import dataclass, field

from gui_graph.actions import Action
from gui_graph.archive.runs import Reason, Status
from gui_graph.archive.steps import Step, Usage
from gui_graph.observation import Element


@dataclass(frozen=True)
class Event:
    """`type` is the class's name, for clients that get it as JSON."""

    run_id: str
    type: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "type", self.__class__.__name__)


@dataclass(frozen=True)
class RunStarted(Event):
    """Also sent each time that a run carries on."""

    instruction: str


@dataclass(frozen=True)
class RunEnded(Event):
    """It succeeded, failed or paused."""

    status: Status
    reason: Reason | None
    answer: str | None
    usage: Usage


@dataclass(frozen=True)
class Notice(Event):
    """The model is being told something unusual: a dropped decision, an unusable reply, a desktop that is gone."""

    text: str


@dataclass(frozen=True)
class StepStarted(Event):
    """Sent again for the same number when a decision has to be made again."""

    number: int
    screenshot_path: str


@dataclass(frozen=True)
class StepEnded(Event):
    step: Step


@dataclass(frozen=True)
class ModelCallStarted(Event):
    number: int


@dataclass(frozen=True)
class ModelCallEnded(Event):
    """An abandoned or failed call has no actions."""

    number: int
    thought: str
    actions: tuple[Action, ...]
    usage: Usage
    seconds: float


@dataclass(frozen=True)
class ActionStarted(Event):
    number: int
    action: Action
    target: Element | None


@dataclass(frozen=True)
class ActionProgress(Event):
    """`done` goes from 0 to 1. It is 1 when all input has been sent."""

    number: int
    done: float
