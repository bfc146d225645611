"""The project works when installed away from its checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.timeout(600)  # With a cold cache, every dependency is downloaded.


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that what is tested is what is here now."""
    folder = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = "git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"
    call(*git, "init")
    call(*git, "add", ".")
    call(*git, "commit", "-m", "The working tree")
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_succeeds_once_installed(source, repository, tmp_path):
    uv, programs = find_uv_bin(), tmp_path / "venv/bin"
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        call(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path / "dist", repository)
        (package,) = (tmp_path / "dist").glob("*.whl")
    call(uv, "venv", "--python", sys.executable, programs.parent, cwd=tmp_path)
    call(uv, "pip", "install", "--python", programs / "python", "-c", ROOT / "constraints.txt", package, cwd=tmp_path)

    env = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": ""}
    result = json.loads(call(programs / "gui-graph", "demo", "--json", cwd=tmp_path, env=env))
    assert result["status"] == "succeeded"
    assert Path(result["file"]).read_text() == "Hello from gui-graph! 你好"
    # The demo calls no model, so it would not miss the prompts.
    render = "from gui_graph.models.prompts import Prompts; print(Prompts(None).render('task', instruction='Look'))"
    assert "Look" in call(programs / "python", "-c", render, cwd=tmp_path, env=env)


def test_constraints_are_names_and_versions_alone():
    pins = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert pins and all(re.fullmatch(r"[\w.-]+==[\w.!]+( ; [^/@]+)?", pin) for pin in pins)
