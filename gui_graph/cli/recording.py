"""The demo's pre-recorded decisions."""

from dataclasses import dataclass
from pathlib import Path

from gui_graph.actions import Finished, Hotkey, Type, Wait
from gui_graph.archive.steps import Step
from gui_graph.models.decider import Decision, Situation


@dataclass(frozen=True)
class Recording:
    """A decider that goes by the screen and the steps taken, since a decision can be dropped and asked for again."""

    text: str
    file: Path

    def decide(self, situation: Situation) -> Decision:
        window = situation.observation.window
        taken = [entry.action for entry in situation.history if isinstance(entry, Step)]
        write, save, name = Type(text=self.text), Hotkey(keys=["ctrl", "s"]), Type(text=f"{self.file}\n")
        if window and window.dialog:
            if name not in taken:
                return Decision([Hotkey(keys=["ctrl", "a"]), name], "The dialog asks for a name.")
        elif window and self.file.name in window.title and not window.title.startswith("*"):
            return Decision([Finished(answer=f"Saved as {self.file}")], "The title shows that the file is saved.")
        elif window and write not in taken:
            return Decision([write], "The editor is empty, so I write the text.")
        elif window and save not in taken:
            return Decision([save], "The text is there. Now I save it.")
        return Decision([Wait(seconds=1)], "The editor has not caught up yet.")
