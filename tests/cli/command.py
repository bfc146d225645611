"""Runs `gui-graph` as a real process, and writes scripts that survive a decision being asked for again."""

import json
import os
import pty
import re
import select
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from gui_graph import Archive, DesktopError, Finished, Hotkey, Type, VirtualDesktop, Wait
from gui_graph.archive.runs import Record

PROGRAM = str(Path(sys.executable).with_name("gui-graph"))


def start(*arguments, env=None, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([PROGRAM, *map(str, arguments)], env=os.environ | (env or {}), **streams | options)


def finish(process):
    """The ended process, with `out`, `err`, and `json` if it was asked for."""
    try:
        process.out, process.err = ((data or b"").decode() for data in process.communicate(timeout=100))
    finally:
        process.kill()
    assert "Traceback" not in process.err, process.err
    if "--json" in process.args:
        process.json = json.loads(process.out)
    return process


def cli(*arguments, code=0, **options):
    process = finish(start(*arguments, **options))
    assert process.returncode == code, process.out + process.err
    return process


def served_by(server):
    return "--model", "scripted", "--base-url", server.url


def by_step(*replies):
    """Gives the reply for the next step, however often it is asked. A reply of several actions takes as many places."""

    def reply(request):
        taken = re.findall(r"^Step (\d+): ", request.text, re.M)
        return replies[int(taken[-1]) if taken else 0]

    return reply


def screen(request):
    return request.text.rpartition("<screen>")[2]


def saving(request, path):
    """The reply to mousepad's Save As dialog, and after it."""
    if ", dialog)" not in screen(request):
        return Finished() if f"{path.name} - Mousepad" in screen(request) else Wait()
    if path.name not in screen(request):
        return [Hotkey(keys=["ctrl", "a"]), Type(text=f"{path}\n")]
    return Wait()


def archived(run_id, instruction="A task", **fields):
    """A run in the archive that no graph has driven."""
    with Archive().drive(run_id, Record(run_id, instruction, **{"status": "paused"} | fields)) as run:
        return run


def desktop_alive(run):
    try:
        VirtualDesktop.attach(run.record.desktop.handle).detach()
    except DesktopError:
        return False
    return True


class Terminal:
    """The keyboard's end of a pseudo-terminal."""

    def __init__(self, keyboard, process):
        self.keyboard, self.process, self.unread = keyboard, process, b""

    def type(self, text):
        os.write(self.keyboard, text.encode())

    def expect(self, text):
        """All that was shown since the last call, up to the end of `text`."""
        while text.encode() not in self.unread:
            assert select.select([self.keyboard], [], [], 60)[0], f"{text!r} is not in {self.unread!r}"
            self.unread += os.read(self.keyboard, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode() + text


@contextmanager
def terminal(*arguments, env=None):
    """The command in a terminal of its own, but with its standard output in a pipe."""
    keyboard, line = pty.openpty()
    command = ["setsid", "--ctty", PROGRAM, *map(str, arguments)]
    process = subprocess.Popen(command, env=os.environ | (env or {}), stdin=line, stderr=line, stdout=subprocess.PIPE)
    try:
        yield Terminal(keyboard, process)
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(line)
