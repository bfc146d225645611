"""Reads literal values and calls, in Python's or JSON's spelling, with the slips that models make in both."""

import re
from dataclasses import dataclass, field
from typing import Any

from gui_graph.errors import ReplyError

MAX_DEPTH = 64
CALL = r"([A-Za-z_][\w.]{0,63}+)(?:\(|[ ]\((?=\s*+(?:\w++\s*+=|\))))"

_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20, 0x3002: 0x2E}
_QUOTES = {"'": "'", '"': '"', "‘": "’", "“": "”", "＇": "＇", "＂": "＂"}
_CONSTANTS = {"true": True, "false": False, "none": None, "null": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)", re.S)
_PATH = re.compile(r"(?:\b[A-Za-z]:|%\w{1,40}%|^\\\\[\w.-]++|^\.\.?)\\(?!\\)")

# What follows the quote that really ends a string. Any other quote is one that the model forgot to escape.
_ENDS_ARGUMENT = rf"\s*+(?:,\s*+\w++\s*+=|,?\s*+\)(?:[^\n'\"’”]*+(?:\n|\Z)|[;,\s]*+(?:{CALL}|</|<\||#)))"
_ENDS_MEMBER = r"\s*+(?:,\s*+['\"“}]|,?\s*+\Z|\})"
_ENDS_ITEM = r"\s*+[,:)\]]"
_EXPRESSION = re.compile(r"\s*+[+*%]|\.\w++\(|\s++(?:if\s|['\"]|\w++=)|\s*+,\s*+['\"]")


class CutOff(ReplyError):
    """The reply ends in the middle of something."""

    def __init__(self) -> None:
        super().__init__("The reply is cut off, or a quote or bracket is never closed. Send the whole action again.")


@dataclass(frozen=True)
class Call:
    """An action as the model spelled it."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    positional: tuple[Any, ...] = ()


class Reader:
    """A position in a text. Syntax is matched in `folded`, which has no full-width forms; strings come from `text`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = text.translate(_HALF_WIDTH)
        self.at = 0

    def sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.folded, self.at)

    def take(self, pattern: str) -> re.Match[str] | None:
        if match := self.sees(pattern):
            self.at = match.end()
        return match

    def error(self, wanted: str) -> ReplyError:
        if self.sees(r"\s*+\Z"):
            return CutOff()
        found = self.text[self.at : self.at + 30].strip()
        return ReplyError(f"Expected {wanted} at {found!r}. Write plain values: code is never run.")

    def arguments(self, name: str) -> Call:
        """The rest of a call, from after its opening bracket."""
        named: dict[str, Any] = {}
        positional = []
        while not self.take(r"\s*+\)"):
            if not (keyword := self.take(r"\s*+([A-Za-z_]\w*+)\s*+[=:]\s*+")):
                positional.append(self.value())
            elif (key := keyword[1]) in named:
                raise ReplyError(f"{name} has the argument {key} twice.")
            elif key in ("direction", "button", "key") and (word := self.take(r"[A-Za-z]\w*+(?=\s*+[,)])")):
                named[key] = word[0]
            else:
                named[key] = self.value(_ENDS_ARGUMENT, key=key)
            self._comma(")")
        return Call(name, named, tuple(positional))

    def value(self, ends: str = _ENDS_ITEM, depth: int = 0, key: str = "") -> Any:
        if depth > MAX_DEPTH:
            raise ReplyError("A value is nested too deeply.")
        self.take(r"\s*+")
        if opening := self.take(r"(r?)('''|\"\"\"|['\"‘“])"):
            quote = self.text[opening.start(2) : self.at]
            body = self._string(_QUOTES.get(quote, quote), ends)
            return body if opening[1] else _unescape(body, key, in_json=quote == '"' and depth > 0)
        if number := self.take(r"[-+]?(?:[0-9]{1,400}+(\.[0-9]*+)?|(\.[0-9]++))([eE][-+]?[0-9]++)?"):
            return float(number[0]) if any(number.groups()) else int(number[0])
        if constant := self.take(r"(?ai:true|false|none|null)\b"):
            return _CONSTANTS[constant[0].lower()]
        if markup := self.take(r"<[\w|]++>[^<>]*+<[\w|/]++>"):
            return markup[0]
        if bracket := self.take(r"[(\[]"):
            items, closing = [], ")" if bracket[0] == "(" else "]"
            while not self.take(rf"\s*+\{closing}"):
                items.append(self.value(depth=depth + 1))
                self._comma(closing)
            return items
        if self.take(r"\{"):
            return self._members(depth + 1)
        raise self.error("a quoted string, a number or a list")

    def _members(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        while not self.take(r"\s*+\}"):
            name = self.value(depth=depth)
            if not isinstance(name, str) or not self.take(r"\s*+:"):
                raise self.error("a quoted name and a colon")
            if name in members:
                raise ReplyError(f"An object has the key {name[:40]!r} twice.")
            members[name] = self.value(_ENDS_MEMBER, depth)
            self._comma("}")
        return members

    def _comma(self, closing: str) -> None:
        if not self.take(rf"\s*+(?:,|(?=\{closing}))"):
            raise self.error(f"a comma or {closing}")

    def _string(self, quote: str, ends: str) -> str:
        """A string's body as written, from after its opening quote."""
        start, stray, brackets = self.at, False, 0
        for token in re.compile(rf"\\.|{quote}|[()]", re.S).finditer(self.text, start):
            self.at = token.end()
            if token[0] == quote:
                # In print('hi') the quote is followed by a bracket that belongs to the text.
                if self.sees(ends) and not (stray and brackets > 0):
                    return self.text[start : token.start()]
                if ends == _ENDS_ITEM or (not stray and _EXPRESSION.match(self.folded, self.at)):
                    raise self.error("the end of the value")
                stray = True
            elif token[0] == "\\" + quote and self.sees(r"\)\s*+\Z") and _PATH.match(self.text[start : self.at]):
                return self.text[start : token.start() + 1]
            brackets += {"(": 1, ")": -1}.get(token[0], 0)
        raise CutOff


def _unescape(body: str, key: str, in_json: bool) -> str:
    """Undo escapes, except in a Windows path whose backslashes were evidently not doubled."""
    escapes = _ESCAPES | {"/": "/"} if in_json else _ESCAPES
    path = ""
    if found := _PATH.search(body):
        rest = body[found.start() :]
        impossible = any(len(code) == 1 and code not in escapes for code in _ESCAPE.findall(rest))
        # C:\temp could also be a tab. Only UI-TARS's `content` gets the guess, so our own spelling stays exact.
        if impossible or (key == "content" and re.match(r"[C-Hc-h]:\\\w\w", body)):
            body, path = body[: found.start()], re.sub(r"\\(['\"])", r"\1", re.sub(r"\\n\Z", "\n", rest))
    text = _ESCAPE.sub(lambda m: chr(int(m[1][1:], 16)) if len(m[1]) > 1 else escapes.get(m[1], m[0]), body) + path
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise ReplyError("A string holds half of a surrogate pair. Write the character itself.") from None


def read_value(text: str) -> Any:
    """The one value that a text consists of."""
    reader = Reader(text)
    value = reader.value()
    if not reader.sees(r"\s*+\Z"):
        raise reader.error("nothing more")
    return value
