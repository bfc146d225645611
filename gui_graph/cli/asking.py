"""Asks the person at the terminal for an approval or an answer."""

import os
import sys
from contextlib import suppress
from typing import Any

from gui_graph.actions import Action
from gui_graph.archive.runs import Run
from gui_graph.cli.output import brief, say
from gui_graph.cli.summary import awaited, verdict
from gui_graph.errors import ReplyError, UsageError
from gui_graph.models.parsing import parse_actions

CHOICES = "[a]pprove, [e]dit, [r]eject, re[s]pond, {}or a[l]low the rest of this run? "


def can_ask() -> bool:
    if not (sys.stdin and sys.stderr and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    if sys.platform != "win32":
        with suppress(OSError):  # The shell would suspend a background job that read.
            return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True


def ask(run: Run) -> dict[str, Any] | None:
    """The arguments for `GUIAgent.resume`, or None if the person leaves the run paused."""
    try:
        say("", *verdict(run))
        _discard_type_ahead()
        answer = None
        while answer is None:
            answer = _decision(run) if awaited(run) == "approval" else _words("Your answer: ")
        return answer
    except (EOFError, KeyboardInterrupt, OSError):
        say("")
        return None


def read_action(text: str) -> Action:
    """One action as a person writes it, in screen pixels."""
    try:
        actions = parse_actions(text, limits=None)
    except ReplyError as error:
        raise UsageError(f"Cannot read that action. Write one such as click(x=10, y=20). {error}") from None
    if len(actions) != 1:
        raise UsageError(f"Give one action, not {len(actions)}.")
    return actions[0]


def _decision(run: Run) -> dict[str, Any] | None:
    app = brief((run.pending or {}).get("app", ""), 60)
    match _line(CHOICES.format(f"allow all [i]n {app}, " if app else "")).lower():
        case "i" | "app" if app:
            say(f"From here on, even risky controls in {app} are not asked about.")
            return {"decision": "allow_app"}
        case "a" | "approve" | "y" | "yes":
            return {"decision": "approve"}
        case "r" | "reject" | "n" | "no":
            return {"decision": "reject"}
        case "l" | "allow":
            say("From here on, only risky actions are asked about.")
            return {"decision": "allow_rest"}
        case "s" | "respond":
            return _words("What should the model do instead? ")
        case "e" | "edit":
            try:
                return {"action": read_action(_line("In place of the last action, in screen pixels: "))}
            except UsageError as error:
                say(str(error))
    return None


def _words(prompt: str) -> dict[str, Any] | None:
    return {"message": text} if (text := _line(prompt)) else None


def _line(prompt: str) -> str:
    say(prompt, end="")
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    return line.decode(sys.stdin.encoding, "replace").strip()


def _discard_type_ahead() -> None:
    """What was typed before the question showed is no answer to it."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        try:
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        except termios.error as error:  # The terminal has been closed.
            raise EOFError from error
