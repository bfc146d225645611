"""Times the X11 back end against real apps, in milliseconds."""

import statistics
import time
from collections.abc import Callable

from gui_graph.desktop import VirtualDesktop

APPS = ["mousepad", "featherpad", "chromium data:text/html,<textarea/autofocus>", "xterm -e 'cat > /dev/null'"]
TEXT = "Hello 你好, " * 100


def report(name: str, operation: Callable[[], object], times: int) -> None:
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        operation()
        seconds.append(time.perf_counter() - start)
    print(f"| {name} | {1000 * statistics.median(seconds):.1f} |")


if __name__ == "__main__":
    report("Start and close an empty virtual desktop", lambda: VirtualDesktop().start().close(), 5)
    with VirtualDesktop(APPS) as desktop:
        for method in (desktop.capture, desktop.windows, desktop.foreground, desktop.menu_open, desktop.tooltips):
            report(f"`{method.__name__}()`", method, 200)
        for window in desktop.windows():
            desktop.focus(window)
            report(f"1,000 characters into {window.app}", lambda: desktop.type(TEXT), 5)
