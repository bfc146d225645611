"""A JupyterLab on loopback, behind a token, that fetches nothing."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import expect

from tests.stage import until

FLAGS = [
    "--no-browser", "--allow-root", "--ip=127.0.0.1", "--ServerApp.port=0",
    "--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]  # fmt: skip


@contextmanager
def jupyterlab(page, notebook):
    """Opens the notebook in the page, and runs all its cells."""
    token, settings = secrets.token_hex(16), Path(os.environ["JUPYTER_CONFIG_DIR"], "lab/user-settings/@jupyterlab")
    (settings / "apputils-extension").mkdir(parents=True, exist_ok=True)
    (settings / "apputils-extension/notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    command = [sys.executable, "-m", "jupyterlab", *FLAGS]
    with subprocess.Popen(command, cwd=notebook.parent, env=os.environ | {"JUPYTER_TOKEN": token}) as server:
        try:
            page.goto(f"http://127.0.0.1:{until(lambda: _port(server), 60)}/lab/tree/{notebook.name}?token={token}")
            expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
            page.get_by_role("menuitem", name="Run", exact=True).click()
            page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
            yield
        finally:
            server.terminate()


def _port(server):
    assert server.poll() is None, "JupyterLab has ended"
    with suppress(OSError, ValueError):
        return json.loads(Path(os.environ["JUPYTER_RUNTIME_DIR"], f"jpserver-{server.pid}.json").read_text())["port"]
    return None
