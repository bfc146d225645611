"""A PortableDesktop in a process of its own, as pyautogui binds one display for good."""

import pickle
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from gui_graph.desktop import PortableDesktop


class PortableProcess:
    def __init__(self, env: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen([sys.executable, "-P", __file__], env=env, stdin=pipe, stdout=pipe)

    def __getattr__(self, name: str) -> Any:
        if name in ("id", "virtual"):
            return self._call("__getattribute__", name)
        return lambda *args, **options: self._call(name, *args, **options)

    def _call(self, name: str, *args: object, **options: object) -> Any:
        pickle.dump((name, args, options), self._process.stdin)
        self._process.stdin.flush()
        result = pickle.load(self._process.stdout)
        if isinstance(result, Exception):
            raise result
        return result

    def end(self) -> None:
        self._process.stdin.close()
        self._process.wait(20)
        self._process.stdout.close()


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with PortableDesktop() as desktop:
        while sys.stdin.buffer.peek(1):
            method, arguments, keywords = pickle.load(sys.stdin.buffer)
            try:
                outcome = getattr(desktop, method)(*arguments, **keywords)
            except Exception as error:
                outcome = error
            pickle.dump(outcome, answers)
            answers.flush()
