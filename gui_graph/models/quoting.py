"""Puts text that we did not write into a request: bounded, and unable to end the marking around it."""

import json
import re

_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\u200b\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)
# `<|` begins the control tokens of many open models.
_MARKING = re.compile(r"[<＜](?=[\W_]{0,20}screen|[|｜])", re.I)


def shorten(text: str, most: int) -> str:
    """At most `most` characters, from both ends."""
    tail = most // 4
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def defuse(text: str) -> str:
    """The text with no `<screen>` tag of its own, and no line that could pass for one of ours."""
    return "\n    ".join(_MARKING.sub("‹", _INVISIBLE.sub("", text)).splitlines())


def quote(text: str, most: int = 120) -> str:
    """A name, value or title, on one line."""
    return defuse(json.dumps(re.sub("[\x85\u2028\u2029]", "\n", shorten(text, most)), ensure_ascii=False))


def as_data(text: str) -> str:
    return f"<screen>{defuse(text)}</screen>"
