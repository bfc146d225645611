"""All that is printed goes through here, so that text from a task, a model or a screen stays text."""

import errno
import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TextIO

SUCCEEDED, FAILED, WRONG_USE, PAUSED, INTERRUPTED = 0, 1, 2, 3, 130

# Controls, and whatever reorders or hides text. The joiners stay, since Persian and emoji need them.
_HARMFUL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb"
    r"\ud800-\udfff\U000e0000-\U000e007f]"
)


@dataclass(frozen=True)
class Result:
    """What a command returns: one object for programs, lines for people, and an exit code."""

    data: dict[str, Any]
    lines: Sequence[str]
    code: int = SUCCEEDED


def harmless(text: str) -> str:
    """Escapes are spelled out, and further lines are marked so that none can pass for one of ours."""
    return _HARMFUL.sub(lambda found: ascii(found[0])[1:-1], text).replace("\n", "\n    | ")


def brief(text: str, most: int = 300) -> str:
    """On one line."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def say(*lines: str, end: str = "\n") -> None:
    """To standard error."""
    _write(sys.stderr, "\n".join(map(harmless, lines)) + end)


def deliver(result: Result, as_json: bool) -> int:
    if as_json:
        _write(sys.stdout, json.dumps(result.data, default=str) + "\n")
    else:
        _write(sys.stdout, "".join(f"{harmless(line)}\n" for line in result.lines))
    return result.code


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    try:
        stream.write(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding))
        stream.flush()
    except OSError as error:
        # Python flushes again at exit. A reader that has left, or a closed terminal, is no reason to harm a run.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is not sys.stderr and error.errno not in (errno.EPIPE, errno.EIO):
            raise
