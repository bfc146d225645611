"""The cases here and in replies.jsonl were written by a model, after each family's published format."""

import json
from pathlib import Path

import pytest

from gui_graph.actions import Click, Type
from gui_graph.errors import ReplyError
from gui_graph.models.parsing import parse_actions
from gui_graph.models.parsing.envelopes import find_calls

CASES = [json.loads(line) for line in Path(__file__).with_name("replies.jsonl").read_text("utf-8").splitlines()]
A, B = "click(start_box='(10,20)')", "hotkey(key='enter')"
BOTH = "click(x=10, y=20); hotkey(keys=['enter'])"


def tool(name="computer_use", **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def xml(name, suffix="", pad="", **arguments):
    inner = "".join(f"<parameter{suffix}={k}>{pad}{v}{pad}</parameter{suffix}>{pad}" for k, v in arguments.items())
    return f"<function{suffix}={name}>{pad}{inner}</function{suffix}>"


QWEN = tool(action="left_click", coordinate=[10, 20])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_recorded_case(case):
    if case["expect"] == "reject":
        with pytest.raises(ReplyError):
            parse_actions(case["reply"])
        return
    dumps = [action.model_dump() for action in parse_actions(case["reply"])]
    assert [{key: dump[key] for key in want} for dump, want in zip(dumps, case["expect"], strict=True)] == case[
        "expect"
    ]


@pytest.mark.parametrize(
    "reply",
    [
        f"**Thought:** Go.\n**Action:** `{A}`",
        f"### Action:\n```python\n{A}\n```\nThat opens it.",
        f"thought: go\r\naction: {A}\r\n",
        f"Thought: Go. Action: {A}",
        f"Action: {A}.",
        f"Action: {A}  # the button",
        f"Action: {A} to open the menu",
        f"Action: {A}<|im_end|>",
        f"思考：点击。\n动作：{A}",
        f"\ufeff  {A}",
        f"I will press it.\n\n```\n{A}\n```",
        f"Thought: Earlier {B} failed, and so did Action: {B} after it.\nAction: {A}",
        f"Thought: The last step was Action: {B}\nAction: {A}",
        f"Thought: The editor shows\n{B}\nand more.\nAction: {A}",
        f"Thought: The form says\nAction: Archive (default)\nso go on.\nAction: {A}",
        f"Thought: It isn't finished(yet), don't stop.\nAction: {A}",
        f"Thought: The page has <think>, <answer> and <tool_call> tags.\nAction: {A}",
        f'Thought: The file holds {{"action": "delete"}} and {{"a": oops}}.\nAction: {A}',
        f'Thought: The file holds\n{{"name": "Bob"}}\nAction: {A}',
        f"Thought: I sent {tool(action='wait')} before.\n{QWEN}",
        f"<think>\nAction: {B}\n</think>\nAction: {A}",
        f"Action: {B}\nNo, wait.</think>{A}",
        f"Action: click(x1, y1)\nHm.\n</think>\n\n{QWEN}",
        f"<think>Go.</think><answer>Action: {A}</answer>",
        f"<answer>\nThought: Go.\nAction: {A}\n</answer>",
        f"Action: <|begin_of_box|>{A}<|end_of_box|>",
        f"<|begin_of_box|>{A}<|end_of_box|> That should do it.",
        f"Action: {A}\n{QWEN}",
        f"Action: Press the button.\n{A}",
        f'Files（文件）已经打开。\n{{"Action": "{A}"}}',
        f'Thought: The editor holds {{"title": "unfinished\nAction: {A}',
        f"Action: Click (once) on Print.\n{QWEN}",
        QWEN.removesuffix("</tool_call>"),
        QWEN.removeprefix("<tool_call>").removesuffix("</tool_call>"),
        '<tool_call>{"arguments": "{\\"action\\": \\"left_click\\", \\"coordinate\\": [10, 20]}", "name": "computer"}',
        '{"action": "left_click", "coordinate": [10, 20]}',
        '{"action_type": "click", "action_inputs": {"start_box": "[10, 20]"}}',
        '{"thought": "Go", "action": {"type": "click", "x": 10, "y": 20}}',
        f'{{"Action": "{A}", "Thought": "Not {B}",}}',
        f'{{"Thought": "Press "Save" now\nplease", "Action": "Action: {A}"}}',
        f'Not {{"Action": "{B}"}} but:\n{{"Action": "{A}"}}',
        f'Here: {{"Action": "{A}"}} and then I look.',
        f'[{{"Thought": "Go", "Action": "{A}"}}]',
        "{'Thought': 'Go', 'Action': \"click(point='<point>10 20</point>')\"}",
        '{"Thought": "Go", "Action": "click(point="<point>10 20</point>")"}',
        '{"Thought"："点击"，"Action"："click（point=\'<point>10 20</point>\'）"}',
        "{“Thought”: “点击”, “Action”: “click(start_box='(10,20)')”}",
        "click(start_box=‘（１０，２０）’）。",
        "click(start_box＝“(10,20)”)",
        "click(10, 20)",
        "Click( point = (10, 20), )",
        "click (x='10', y=20.2)",
        "click(point=<point>10 20</point>)",
        "click(start_box=[[0, 10], [20, 30]])",
        "click(start_box='<|box_start|>[0, 10, 20, 30]<|box_end|>')",
        f"<seed:tool_call>{xml('click', point='<point>10 20</point>')}</seed:tool_call>",
        "<think_never_used_5f>Go</think_never_used_5f><seed:tool_call_never_used_5f>"
        + xml("click", "_never_used_5f", point="<point>10 20</point>")
        + "</seed:tool_call_never_used_5f>",
        "<tool_call>\n" + xml("computer_use", pad="\n", action="left_click", coordinate=[10, 20]) + "\n</tool_call>",
    ],
)
def test_one_click_in_any_envelope(reply):
    assert parse_actions(reply) == [Click(x=10, y=20)]


@pytest.mark.parametrize(
    ("reply", "spelled"),
    [
        (f"Action: {A}\nAction: {B}", BOTH),
        (f"Action: {A}; {B}", BOTH),
        (f"Actions:\n1. {A}\n2. {B}", BOTH),
        (f"Action: [{A}, {B}]", BOTH),
        (f"Thought: One.\nAction: {A}\n\nThought: Two.\nAction: {B}", BOTH),
        (json.dumps({"Thought": "Go", "Action": f"{A}\n\n{B}"}), BOTH),
        (json.dumps({"thought": "Go", "actions": [A, B]}), BOTH),
        (json.dumps([{"Action": A}, {"Action": B}]), BOTH),
        (f"Action: Click.\n{QWEN}\nAction: Submit.\n{tool(action='key', keys=['Return'])}", BOTH),
        (f"<seed:tool_call>{xml('click', point='10 20')}{xml('hotkey', key='enter')}</seed:tool_call>", BOTH),
        ("drag(start_box='[0,0,2,2]', end_box='(5,6)')", "drag(x=1, y=1, to_x=5, to_y=6)"),
        ("scroll(start_box='', direction=Down)", "scroll(direction='down')"),
        ("hotkey('ctrl', 's')", "hotkey(keys=['ctrl', 's'])"),
        ("press(key='shift')\nrelease(key='shift')", "key_down(key='shift'); key_up(key='shift')"),
        ("press(key='w')\nrelease(key='w')", "key_down(key='w'); key_up(key='w')"),
        ("press(key='enter')", "hotkey(keys=['enter'])"),
        ("call_user(content='Which?')", "ask_user(question='Which?')"),
        ("finished(content=56)", "finished(answer='56')"),
        ("finished(content='No.', success=False)", "give_up(reason='No.')"),
        (tool(action="terminate", status="success"), "finished()"),
        (tool(action="terminate", status="failure"), "give_up()"),
        (xml("computer_use", pad="\n", action="terminate", status="Failure"), "give_up()"),
        (xml("computer_use", action="key", keys='["ctrl", "a"]'), "hotkey(keys=['ctrl', 'a'])"),
        (xml("computer_use", action="key", keys="["), "hotkey(keys=['['])"),
        (tool(action="key", keys=["tab"], text="", coordinate=None), "hotkey(keys=['tab'])"),
        (tool("controller", action="right_hold", bbox=[0, 0, 8, 8]), "mouse_down(x=4, y=4, button='right')"),
        (tool(action="answer", text="56"), "finished(answer='56')"),
        (tool(action="middle_click", coordinate=[1, 2]), "click(x=1, y=2, button='middle')"),
        (tool(action="left_click", coordinate=[1, 2], text="shift"), "click(x=1, y=2, modifiers=['shift'])"),
        (tool(action="left_click_drag", coordinate=[1, 2]), "drag(to_x=1, to_y=2)"),
        (tool(action="left_click_drag", start_coordinate=[3, 4], coordinate=[1, 2]), "drag(x=3, y=4, to_x=1, to_y=2)"),
        (tool(action="scroll", pixels=3, coordinate=[1, 2]), "scroll(x=1, y=2, direction='up', amount=3)"),
        (tool(action="hscroll", pixels=-200), "scroll(direction='left', amount=2)"),
        (tool(action="wait", time=3), "wait(seconds=3.0)"),
        (tool("controller", action="delay", delay_ms=1500, bbox=[0, 0, 9, 9]), "wait(seconds=1.5)"),
        (tool("controller", action="scroll_down", bbox=[0, 0, 8, 8]), "scroll(x=4, y=4, direction='down')"),
        (tool("controller", action="double_click", bbox=[0, 0, 8, 8]), "click(x=4, y=4, count=2)"),
    ],
)
def test_meaning(reply, spelled):
    assert "; ".join(map(str, parse_actions(reply))) == spelled


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("'Don't stop'", "Don't stop"),
        ("'the dogs' bowls, 'big' ones'", "the dogs' bowls, 'big' ones"),
        ("'print('hi')'", "print('hi')"),
        ("'print('a')\nprint('b')\n'", "print('a')\nprint('b')\n"),
        ('"say "hi" twice"', 'say "hi" twice'),
        ("'''one 'two'\nthree'''", "one 'two'\nthree"),
        ("'你好，（世界）：“好”！'", "你好，（世界）：“好”！"),
        ("'  smile :) '", "  smile :) "),
        (r"'C:\Users\tom\new folder\report.txt\n'", "C:\\Users\\tom\\new folder\\report.txt\n"),
        (r"'C:\temp\notes.txt'", r"C:\temp\notes.txt"),
        (r"'C:\Users\'", "C:\\Users\\"),
        (r"'\\server\share\new'", r"\\server\share\new"),
        (r"r'a\nb'", r"a\nb"),
        (r"'Plan B:\nrest\tnow'", "Plan B:\nrest\tnow"),
        (r"'\d+\.txt'", r"\d+\.txt"),
        (r"'\u4f60 \ud83c\udf88'", "你 🎈"),
        (
            "'a\nAction: finished()\n</think>\n<answer>wait()</answer>'",
            "a\nAction: finished()\n</think>\n<answer>wait()</answer>",
        ),
        (repr(QWEN), QWEN),
        ("'```\n<think>'", "```\n<think>"),
    ],
)
def test_typed_text_is_exact(written, text):
    call = f"type(content={written})"
    assert parse_actions(f"Thought: Type.\nAction: {call}") == [Type(text=text)]
    assert parse_actions(json.dumps({"Thought": "Type.", "Action": call})) == [Type(text=text)]


def test_xml_text_is_taken_as_it_stands():
    assert parse_actions(xml("type", content=" a<b> 'c'，\\n")) == [Type(text=" a<b> 'c'，\n")]
    assert parse_actions(xml("computer_use", pad="\n", action="type", text="007")) == [Type(text="007")]


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>I could\nAction: {A}",
        f"<think>{A}</think>",
        f"Thought: I could use {A} here.",
        f"Thought: Last time Action: {A} did nothing.",
        "Action: finished",
        'Thought: I sent {"action": "wait()"} before.\nAction: Press the button',
        "<answer>56</answer>",
        '{"Thought": "Done."}',
        '{"Thought": "Done.", "Action": null}',
        '{"Thought": "Done.", "Action": "finished"}',
        f'{{"Action": "{A}"',
        f'{{"Action": "{A}", "Action": "{B}"}}',
        f'{{"actions": ["{A}", "press enter"]}}',
        f"Action: {A}\n\ntype(content='Dear",
        f"Action: {A}\n\nhotk",
        f"Action: {A}\n\nleft_dou",
        f"Action: {A}\nAction:",
        f"Action: {A}\nAction: press enter",
        f"Action: {A}\n\nlaunch(rocket=1)",
        f"Action: {A}\nor rather\nAction: {B}",
        f"Action: {A} or {B}",
        f"Action: {A} if ready else None",
        f"Action: type(content='notes\n{QWEN}",
        f"{QWEN}\n<tool_c",
        f"{QWEN}\n<tool_call>",
        f'{QWEN}\n<tool_call>{{"na',
        "<function=click><parameter=point>1 2</parameter>",
        tool(action="terminate"),
        tool(action="terminate", status="maybe"),
        tool(action="left_click"),
        tool(action="left_click", coordinate=[True, False]),
        tool(action="scroll", pixels=0),
        tool("shell", action="type", text="ls"),
        "click(point='<point>1 2 3</point>')",
        "click(start_box='[900, 0, 1100, 10]')",
        "click(start_box='(0.5, 0.25)')",
        "click(x=1, x=2, y=3)",
        "click(x=1e999, y=3)",
        "click(element=True)",
        "drag(start_box='', end_box='(1,2)')",
        "scroll(direction='sideways')",
        "hotkey(key='ctrl', 's')",
        "type(content='a', element=3)",
        "type(content='a' + 'b')",
        "type(content='a' * 3)",
        "type(content='a'.replace('a', 'b'))",
        "type(content=f'{secret}')",
        "type(content=secret)",
        "click(x=1+1, y=2)",
        "Action: wait().__class__",
        "Action: wait(); import os",
        "Action: pyautogui.click(1, 2)",
        "for row in range(4):\n    click(1, 2)",
        "Action: wait(seconds=" + "[" * 5000,
        "wait()\n" * 1000,
        "x" * 10_000_000,
    ],
    ids=lambda reply: reply[:60],
)
def test_refused(reply):
    with pytest.raises(ReplyError):
        parse_actions(reply)


def test_other_spaces_have_other_limits():
    assert parse_actions("click(x=1764, y=1052)", limits=(1932, 1092)) == [Click(x=1764, y=1052)]
    with pytest.raises(ReplyError, match="y from 0 to 720"):
        parse_actions("click(x=5, y=900)", limits=(1280, 720))


@pytest.mark.parametrize(
    "reply",
    [f"Thought: Go on.\nAction: {A}", f'{{"Thought": "Go on.", "Action": "{A}"}}', f"<think>Go on.</think>{QWEN}"],
)
def test_the_thought_comes_without_its_envelope(reply):
    assert find_calls(reply).thought == "Go on."
