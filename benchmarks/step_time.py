"""Time per step outside the model, beside cua-agent's: from one reply to the next request, with one action a reply.

Each agent is a process of its own on a fresh desktop, and the same server answers both at once.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks import scenes
from gui_graph import Controller, Hotkey, VirtualDesktop

ROUNDS = 3
OFFLINE = {
    "CUA_TELEMETRY_ENABLED": "false", "DO_NOT_TRACK": "1", "OTEL_SDK_DISABLED": "true",
    **{f"LITELLM_LOCAL_{name}": "True" for name in ("MODEL_COST_MAP", "BLOG_POSTS", "ANTHROPIC_BETA_HEADERS")},
}  # fmt: skip
IN_PYTHON = """import sys, gui_graph
gui_graph.GUIAgent("any", base_url=sys.argv[1], approval="risky").run("Follow the script")"""


def for_us(action, size):
    on_grid = action.moved(lambda x, y: (x * 1000 // size[0], y * 1000 // size[1])) if action else None
    call = (
        {"name": action.type, "arguments": json.dumps(on_grid.arguments())}
        if action
        else {"name": "finished", "arguments": "{}"}
    )
    message = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]}
    return {"choices": [{"index": 0, "finish_reason": "tool_calls", "message": message}]}


def for_peer(action, size):
    block = {"type": "text", "text": "Done"}
    if action == "look":
        given = {"action": "screenshot"}
    elif action:
        at = [getattr(action, axis, 0) * 1024 // size[0] for axis in "xy"]
        given = {
            "click": lambda: {"action": "left_click", "coordinate": at},
            "type": lambda: {"action": "type", "text": action.text},
            "hotkey": lambda: {"action": "key", "text": "+".join(action.keys)},
            "scroll": lambda: {"action": "scroll", "coordinate": at, "scroll_direction": "down", "scroll_amount": 5},
        }[action.type]()
    if action:
        block = {"type": "tool_use", "id": f"toolu_{time.time_ns()}", "name": "computer", "input": given}
    usage, stop = {"input_tokens": 1, "output_tokens": 1}, "tool_use" if action else "end_turn"
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "any",
        "content": [block],
        "stop_reason": stop,
        "usage": usage,
    }


def measure(scene, size, command, is_peer):
    """The seconds from each reply to the next request, the largest request, and the process's peak memory."""
    replied, gaps, sizes = [], [], []

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self):
            sizes.append(len(self.rfile.read(int(self.headers["content-length"]))))
            gaps.extend(time.perf_counter() - last for last in replied[-1:])
            body = json.dumps((for_peer if is_peer else for_us)(next(script, None), size)).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
            replied.append(time.perf_counter())

        def log_message(self, *_):
            pass

    with tempfile.TemporaryDirectory() as folder, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        app, steps = scene(Path(folder))
        script = itertools.chain(["look"] * is_peer, steps * ROUNDS)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with VirtualDesktop(launch=[app], size=size) as desktop:
            with Controller(desktop, archive=folder) as controller:
                if desktop.foreground().box.width < size[0] * 0.9:
                    subprocess.run(
                        ["wmctrl", "-r", ":ACTIVE:", "-b", "add,maximized_vert,maximized_horz"],
                        env=desktop.env,
                        check=True,
                    )
                time.sleep(4)  # The app's own start-up is nobody's step.
                controller.perform(Hotkey(keys=["shift"]))
            env = {**desktop.env, **OFFLINE, "GUI_GRAPH_HOME": folder}
            url = f"http://127.0.0.1:{server.server_port}"
            process = subprocess.Popen(
                [part.replace("URL", url) for part in command],
                env=env,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            _, status, usage = os.wait4(process.pid, 0)
        server.shutdown()
    assert status == 0 and len(gaps) >= len(steps) * ROUNDS, f"{command[0]} ended early, after {len(gaps)} steps"
    return gaps[is_peer:], max(sizes), usage.ru_maxrss * 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a Python 3.12 that has cua-agent 0.9.1 and cua-auto[mss] 0.1.2")
    parser.add_argument("--only", help="only the rows whose name holds this")
    parser.add_argument("--steps", action="store_true", help="print each step's milliseconds")
    arguments = parser.parse_args()
    cli = [str(Path(sys.executable).with_name("gui-graph")), "run", "Follow the script", "--model", "any"]
    agents = {
        "Python": [sys.executable, "-c", IN_PYTHON, "URL"],
        "CLI": [*cli, "--base-url", "URL", "--approval", "risky"],
    }
    if arguments.peer:
        peer = [arguments.peer, str(Path(__file__).with_name("peer.py")), "URL"]
        agents = {"peer": peer, "peer, no sleep": [*peer, "--screenshot-delay", "0"], **agents}
    hd, uhd = (1920, 1080), (3840, 2160)
    for scene, size in [
        (scenes.editor, hd),
        (scenes.web, hd),
        (scenes.calc, hd),
        (scenes.editor, uhd),
        (scenes.web, uhd),
    ]:
        medians = {}
        for agent, command in agents.items():
            name = f"{scene.__name__} {size[1]}p, {agent}"
            if arguments.only and arguments.only not in name:
                continue
            gaps, request, memory = measure(scene, size, command, agent.startswith("peer"))
            medians[agent] = statistics.median(gaps)
            ratio = f", {medians['peer'] / medians[agent]:.1f}x the peer's speed" if "peer" in medians else ""
            print(
                f"{name}: median {medians[agent] * 1000:.0f} ms, mean {statistics.mean(gaps) * 1000:.0f} ms{ratio}; "
                f"largest request {request / 1000:.0f} kB; peak memory {memory / 1e6:.0f} MB",
                *([[round(gap * 1000) for gap in gaps]] if arguments.steps else []),
                flush=True,
            )


if __name__ == "__main__":
    main()
