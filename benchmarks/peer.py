"""Runs cua-agent on $DISPLAY against the benchmark's model server. It needs an environment of its own."""

import argparse
import asyncio

import cua_agent
import cua_auto.keyboard
import cua_auto.mouse
import cua_auto.screen


def wheel(x, y, across, down):
    cua_auto.mouse.move_to(x, y)
    cua_auto.mouse.scroll(across, down)


def chord(keys):
    cua_auto.keyboard.hotkey(keys if isinstance(keys, list) else keys.split("+"))


async def work(url, **settings):
    screen = {
        "environment": "linux",
        "dimensions": cua_auto.screen.screen_size(),
        "screenshot": cua_auto.screen.screenshot_b64,
        "click": cua_auto.mouse.click,
        "scroll": wheel,
        "type": cua_auto.keyboard.type_text,
        "keypress": chord,
    }
    settings |= {"api_base": url, "api_key": "unused", "telemetry_enabled": False, "only_n_most_recent_images": 3}
    peer = cua_agent.ComputerAgent("anthropic/claude-sonnet-4-5-20250929", tools=[screen], **settings)
    return [turn async for turn in peer.run("Follow the script")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("url")
    parser.add_argument("--screenshot-delay", type=float, default=argparse.SUPPRESS)
    asyncio.run(work(**vars(parser.parse_args())))
