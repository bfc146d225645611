"""Tells the calls that a reply makes from the prose, thoughts and drafts around them.

One pass from left to right reads a group of calls after each marker, so a marker inside a string is never seen.
Then the most deliberate kind of group wins: a call that a thought only mentions loses to one after `Action:`.
"""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

from gui_graph.actions import ACTIONS
from gui_graph.errors import ReplyError
from gui_graph.models.parsing.reader import CALL, Call, CutOff, Reader, read_value
from gui_graph.models.parsing.verbs import VERBS

MAX_REPLY = 250_000
MAX_FAULTS = 20
"""Each fault may have read to the end of the reply, so a bound on them keeps the time linear."""

_SUFFIX = r"(?:_never_used_\w++)?"
_THINK = rf"(?:seed:)?(?:think|thinking|thought|reasoning){_SUFFIX}>"
_TAG = rf"(?:seed:)?(?:tool_calls?|answer|action){_SUFFIX}>"
_FUNCTION = rf"<function{_SUFFIX}=\s*+[\"']?([\w.-]++)[\"']?>"
_JSON = r"(?:\[\s*+)?\{\s*+[\"'“]"
_FENCE = r"```(?:[a-z]++(?=\s))?"
_BULLET = r"(?:[-*]|\d{1,2}[.)])[ ]"
_THOUGHT = r"(?i:thought|reflection|action_summary|思考)\**+:\**+"
_MARKER = re.compile(
    rf"(?P<think>^[ \t]*+<{_THINK})|(?P<thought_ends></{_THINK})"
    rf"|(?P<tag><{_TAG}|<\|begin_of_box\|>|(?={_FUNCTION}))"
    r"|(?P<label>(?P<line>^[ \t#*>`-]*+(?:\d{1,2}\. )?(?i:next |final )?)?"
    r"(?<![A-Za-z_\"'])(?i:actions?|动作)(?:[ ]\d{1,2})?\**+[ ]?:\**+)"
    rf"|(?P<json>(?={_JSON}))"
    r"|(?P<code>^[ \t]*+(?:import [\w.]++$|from [\w.]++ import |(?:for|while|if|def|with) .*:$|\w++ = ))"
    rf"|(?P<bare>^[ \t]*+(?:{_BULLET})?`*+(?={CALL}))",
    re.M,
)
_GAP = rf"(?:{_FENCE}|{_BULLET}|[\s;,`*\]]|\[(?={CALL})|\\n|(?<=[ \t])#[^\n]*+|(?<=\n)# [^\n:]*+(?=\n))*+"
_CLOSERS = rf"(?:</{_TAG}|<\|\w++\|>|[ \t\r.;,`*\]])*+"
_UNMARKED = ("bare", "code")
_ENVELOPE_KEY = re.compile(r"[\"'“](?i:thought|actions?|action_type|arguments)[\"'”]")


class Rank(IntEnum):
    MENTIONED = 1
    ALONE = 2
    ANNOUNCED = 3


class Found(NamedTuple):
    thought: str
    calls: list[Call]


@dataclass
class _Group:
    kind: str
    rank: Rank
    start: int
    end: int = 0
    calls: list[Call] = field(default_factory=list)
    thought: str = ""
    fault: ReplyError | None = None


def find_calls(reply: str) -> Found:
    """A reply's thought and calls. Raises `ReplyError` unless it is clear which calls are meant, and all are whole."""
    if len(reply) > MAX_REPLY:
        raise ReplyError("The reply is far too long. Answer with a short thought and the next actions.")
    reader = Reader(reply.lstrip("\ufeff"))
    groups = _scan(reader)
    best = max((group for group in groups if group.calls or group.fault), key=lambda g: (g.rank, g.start), default=None)
    if best is None:
        raise ReplyError("The reply holds no action. Every reply needs one; to end the task, use finished.")
    chosen = [group for group in groups if group.calls and (group.kind, group.rank) == (best.kind, best.rank)]
    _check_clear(reader.folded, groups, chosen, best)
    prose = re.sub(rf"</?{_THINK}|</?{_TAG}|{_FENCE}|\**{_THOUGHT}|(?m:^Action:)", "", reply[: chosen[0].start][-8000:])
    return Found(chosen[0].thought or prose.strip(), [call for group in chosen for call in group.calls])


def _check_clear(text: str, groups: list[_Group], chosen: list[_Group], best: _Group) -> None:
    """Refuse a reply of which the chosen calls may be only a part, or more than was meant."""
    for group in groups:
        later = group.start > best.start
        # Prose before the action can look like a broken call or like code: "Files(Nautilus) is open".
        rival = group.rank == best.rank and (best.kind in _UNMARKED or group.kind not in _UNMARKED)
        if group.fault and (rival or later):
            raise group.fault
        if later and not group.calls and (group.kind == best.kind or group.rank > best.rank):
            raise ReplyError("The last action is missing, or is not written as a call.")
        if later and group.kind == "bare" and group.calls[0].name in VERBS:
            raise _scattered()
    for before, after in pairwise(chosen):
        between = text[before.end : after.start]
        if best.kind != "tag" and not re.match(rf"(?:{_FENCE}|\W)*+(?:\Z|{_THOUGHT})", between):
            raise _scattered()
    if _is_fragment(text[best.end :]):
        raise CutOff


def _scattered() -> ReplyError:
    return ReplyError("It is unclear which actions are meant. Put them all together at the end, one on each line.")


def _is_fragment(tail: str) -> bool:
    """Whether what follows the last call is the beginning of another, or the end of a string that closed early."""
    last = tail.rstrip().rpartition("\n")[2].strip()
    begun = bool(last) and any(verb.startswith(last) for verb in (*VERBS, "Action:"))
    return begun or bool(re.search(r"<[\w:=|]*+\Z|^[{\[]\Z|^[^(]*['\"]\)\Z", last))


def _scan(reader: Reader) -> list[_Group]:
    groups: list[_Group] = []
    faults = 0
    while marker := _MARKER.search(reader.folded, reader.at):
        kind, reader.at = str(marker.lastgroup), marker.end()
        if kind == "think" and not reader.take(rf"(?s:.*?)</{_THINK}"):
            raise CutOff
        if kind in ("think", "thought_ends"):
            # Some chat templates write the opening tag themselves, so all before a closing one is a draft.
            groups = groups if kind == "think" else []
            if not reader.sees(rf"\s*+{CALL}"):
                continue
            kind = "bare"
        group = _Group(kind, _rank(kind, marker), marker.start())
        resume = max(reader.at, marker.start() + 1)
        try:
            _read_group(reader, group, marker)
        except ReplyError as fault:
            cut = isinstance(fault, CutOff)
            enveloped = _ENVELOPE_KEY.search(reader.folded[group.start : None if cut else reader.at])
            data = kind == "json" and not enveloped and not (cut and _starts_line(marker))
            if (faults := faults + 1) > MAX_FAULTS or (cut and not data):
                raise
            mentioned = kind == "label" and group.rank < Rank.ANNOUNCED
            group.calls, group.fault = [], None if data or mentioned else fault
            reader.at = resume
        group.end = reader.at = max(reader.at, resume)
        if group.calls or group.fault or group.rank == Rank.ANNOUNCED:
            groups.append(group)
    return groups


def _starts_line(marker: re.Match[str]) -> bool:
    before = marker.string[max(0, marker.start() - 40) : marker.start()]
    return bool(re.search(r"(?:\A|\n|>|```\w*)[ \t]*\Z", before))


def _rank(kind: str, marker: re.Match[str]) -> Rank:
    if kind == "tag" or marker["line"] is not None:
        return Rank.ANNOUNCED
    return Rank.MENTIONED if kind == "json" and not _starts_line(marker) else Rank.ALONE


def _read_group(reader: Reader, group: _Group, marker: re.Match[str]) -> None:
    if group.kind == "code":
        raise ReplyError("Code is never run. Answer with the listed actions and plain values.")
    _read_calls(reader, group, 0)
    if not group.calls or group.kind == "json":
        return
    if group.kind == "tag" and not _starts_line(marker) and reader.sees(rf"\s*+(?=<){_CLOSERS}\w"):
        group.rank = Rank.MENTIONED
    elif reader.sees(rf"[ .;]*+<|{_CLOSERS}(?:[\n<#]|\Z)"):
        return
    elif group.rank < Rank.ANNOUNCED:
        group.calls = []
    elif not reader.sees(r"[.,`]*+[ -]++(?!(?:if|for|or|and)\b)[^\W\d][^\n(]*+(?:\n|\Z)"):
        raise reader.error("the end of the line")


def _read_calls(reader: Reader, group: _Group, depth: int) -> None:
    """Read for as long as one call follows another, and stop just after the last."""
    while True:
        end = reader.at
        reader.take(_GAP)
        if reader.sees(_JSON):
            calls = len(group.calls)
            _open_json(reader.value(), group, depth)
            if len(group.calls) == calls:
                return
        elif function := reader.take(_FUNCTION):
            group.calls.append(_read_function(reader, function[1]))
        elif call := reader.take(CALL):
            group.calls.append(reader.arguments(call[1]))
        else:
            reader.at = end
            return


def _read_function(reader: Reader, name: str) -> Call:
    """The XML of Seed and Qwen, from after `<function=name>`."""
    arguments: dict[str, Any] = {}
    while not reader.take(rf"\s*+</function{_SUFFIX}>"):
        opening = reader.take(rf"\s*+<parameter{_SUFFIX}=\s*+[\"']?(\w++)[\"']?>")
        if not opening or opening[1] in arguments:
            raise reader.error("a new <parameter=...> or </function>")
        if not (body := reader.take(rf"(?s:(.*?))</parameter{_SUFFIX}>")):
            raise CutOff
        key, text = opening[1], reader.text[body.start() : body.end(1)]
        if text.startswith("\n"):
            text = text[1:].removesuffix("\n")
        if key == "content":
            arguments[key] = re.sub(r"\\n\Z", "\n", text)
        elif key in ("keys", "modifiers", "args", "data") and re.match(r"\s*+[\[{]\s*+\S", text):
            arguments[key] = read_value(text)
        else:
            arguments[key] = text if key in ("text", "answer") else text.strip()
    return Call(name, arguments)


def _open_json(value: Any, group: _Group, depth: int) -> None:
    """Add the calls that a JSON value stands for. Below the top, everything has to be one."""
    before = len(group.calls)
    if depth > 6:
        raise ReplyError("The action is nested too deeply.")
    if isinstance(value, list):
        for item in value:
            _open_json(item, group, depth + bool(group.calls))
    elif isinstance(value, str):
        reader = Reader(value)
        reader.take(r"\s*+(?i:action:)")
        _read_calls(reader, group, depth + 1)
        if len(group.calls) > before and not reader.sees(rf"{_GAP}\.?\Z"):
            raise reader.error("the end of the action")
    elif isinstance(value, dict):
        _open_object({key.lower(): member for key, member in value.items()}, group, depth)
    if len(group.calls) == before and (depth or group.kind == "tag"):
        raise ReplyError("An action in the reply is empty, or is not written as a call.")


def _open_object(members: dict[str, Any], group: _Group, depth: int) -> None:
    def pop(*names: str) -> Any:
        return next((members.pop(name) for name in names if name in members), None)

    thought = pop("thought", "thinking", "reasoning", "reflection", "思考")
    group.thought = group.thought or (thought if isinstance(thought, str) else "")
    arguments = pop("arguments", "parameters", "action_inputs", "input", "params")
    action = pop("action", "actions", "action_type", "tool_calls", "function", "动作")
    if action is None and str(members.get("type")) in ACTIONS:
        action = pop("type")
    elif action is None and (arguments is not None or depth or group.kind == "tag"):
        action = pop("name")
    # Beside a thought, a lone word such as "done" is prose.
    lone = thought is not None and arguments is None and not members
    if isinstance(action, str) and re.fullmatch(r"[\w.-]++", action) and not lone:
        arguments = read_value(arguments) if isinstance(arguments, str) else arguments
        if action != "call_tool" and arguments is None:
            arguments = pop("args")
        if not isinstance(arguments, dict | None):
            raise ReplyError(f"The arguments of {action[:40]} must be an object.")
        group.calls.append(Call(action, members if arguments is None else arguments))
    elif action is not None or thought is not None:
        _open_json(action, group, depth + 1)
