"""The program that is the parent of everything on a virtual desktop, and ends it all.

As a subreaper it also inherits whatever daemonises, so its descendants are exactly the desktop's processes. It takes
one JSON request a connection on a socket in the desktop's private folder. It imports nothing of ours, to start fast.
"""

import contextlib
import ctypes
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil

_SET_PDEATHSIG, _SET_CHILD_SUBREAPER = 1, 36
_GRACE = 2.0


class Keeper:
    def __init__(self, folder: Path, owner: int) -> None:
        self.folder, self.owner, self.kept = folder, owner, False
        self.started: dict[int, subprocess.Popen[bytes]] = {}
        self.vital: list[subprocess.Popen[bytes]] = []
        self.sockets: set[str] = set()
        self.caller: socket.socket | None = None
        self.record: object = None
        """What `attach` needs. It is not in a file, because an environment may hold secrets."""

    def serve(self, listener: socket.socket) -> None:
        while (self.kept or os.getppid() == self.owner) and all(process.returncode is None for process in self.vital):
            if select.select([listener], [], [], 0.1)[0]:
                self.caller = caller = listener.accept()[0]
                with contextlib.suppress(OSError, ValueError):  # The caller died part-way.
                    caller.settimeout(5)
                    request = json.loads(caller.makefile().readline())
                    if request["verb"] == "end":
                        return  # The caller learns that all is over when our exit closes its connection.
                    caller.sendall(json.dumps(self.answer(request)).encode())
                caller.close()
            self.reap()

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["verb"] == "keep":
            self.kept = True
        elif request["verb"] == "record":
            self.record = request.get("record", self.record)
            return {"record": self.record}
        elif request["verb"] == "status":
            self.reap()
            return {"code": self.started[request["pid"]].returncode}
        elif request["verb"] == "start":
            try:
                return self.start(request["command"], request["env"], request["cwd"], request["service"])
            except (OSError, ValueError) as error:
                return {"error": str(error)}
        return {}

    def start(self, command: list[str], env: dict[str, str], cwd: str, service: bool) -> dict[str, Any]:
        """A service ends with the keeper and the keeper with it; it prints a line when it is ready."""
        log = self.folder / f"{len(self.started)}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE if service else output,
                stderr=output, start_new_session=True,
                preexec_fn=(lambda: _prctl(_SET_PDEATHSIG, signal.SIGTERM)) if service else None,
            )  # fmt: skip
        self.started[process.pid] = process
        line = b""
        if process.stdout:
            line = process.stdout.readline() if select.select([process.stdout], [], [], 20)[0] else b""
            if not line:
                return {"error": log.read_text(errors="replace")[-500:].strip() or "it did not become ready"}
            self.vital.append(process)
            self.note_sockets(psutil.Process(process.pid))
        return {"pid": process.pid, "log": str(log), "line": line.decode().strip()}

    def reap(self) -> bool:
        """Collect the children that have ended. False once there are none left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in self.started:
                    self.started[ended[0]].returncode = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def note_sockets(self, process: psutil.Process) -> None:
        """A killed Xvfb or LibreOffice leaves its socket in /tmp."""
        with contextlib.suppress(psutil.Error, OSError):
            self.sockets |= {str(connection.laddr) for connection in process.net_connections("unix")}

    def end(self) -> None:
        start = time.monotonic()
        asked: set[psutil.Process] = set()
        while self.reap() and time.monotonic() < start + 5 * _GRACE:
            processes = psutil.Process().children(recursive=True)
            # Before any signal, as the end of one process brings others down.
            for process in set(processes) - asked:
                self.note_sockets(process)
            for process in processes:
                with contextlib.suppress(psutil.Error):
                    if process not in asked:
                        process.terminate()
                        process.resume()
                    elif time.monotonic() > start + _GRACE:
                        process.kill()
            asked.update(processes)
            signal.sigtimedwait([signal.SIGCHLD], 0.05)
        for path in self.sockets:
            with contextlib.suppress(OSError):
                # Another desktop may already have taken the display's number.
                if path.startswith("/tmp/") and Path(path).is_socket() and not _is_bound(path):
                    Path(path).unlink()
        shutil.rmtree(self.folder, ignore_errors=True)


def _is_bound(path: str) -> bool:
    return any(line.endswith(f" {path}") for line in Path("/proc/net/unix").read_text(errors="replace").splitlines())


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def main(folder: Path, owner: int, listener: socket.socket) -> None:
    _prctl(_SET_CHILD_SUBREAPER, 1)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit())
    keeper = Keeper(folder, owner)
    try:
        keeper.serve(listener)
    finally:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
        keeper.end()
        os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), socket.socket(fileno=int(sys.argv[3])))
