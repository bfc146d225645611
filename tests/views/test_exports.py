import json

import pytest
from PIL import Image, ImageColor

from gui_graph import Type, UsageError
from gui_graph.views.marks import COLOUR
from tests.cli.command import cli
from tests.views.stories import CLICK, HOSTILE, shade, story

RING = (216, 100)
"""A point of the picture that is on the ring round `CLICK`."""


def near(colour):
    return pytest.approx(colour, abs=60)


def test_a_gif_has_a_marked_frame_for_each_step_and_the_end(tmp_path):
    run = story()
    run.steps[1].picture.unlink()
    with Image.open(run.export(tmp_path / "run.gif")) as gif:
        assert gif.n_frames == 4
        assert gif.convert("RGB").getpixel(RING) == near(ImageColor.getrgb(COLOUR))
        gif.seek(3)
        assert gif.convert("RGB").getpixel(RING) == near(shade(4))


def test_json_lines_have_annotated_pictures_beside_them(tmp_path):
    run = story([CLICK, Type(text="你好\u2028")], HOSTILE)
    run.steps[1].picture_after.unlink()
    first, second = map(json.loads, run.export(tmp_path / "steps.jsonl").read_text().splitlines())
    assert (first["action"]["x"], first["screen"], first["elements"][0]["name"]) == (
        -600,
        [-800, -100, 0, 400],
        HOSTILE,
    )
    assert (second["action"]["text"], second["picture_after"]) == ("你好\u2028", None)
    assert (first["notes"], second["notes"]) == ([], [{"author": "user", "text": f"note {HOSTILE}"}])
    assert Image.open(tmp_path / first["picture"]).getpixel(RING) == near(ImageColor.getrgb(COLOUR))
    assert Image.open(tmp_path / first["picture_after"]).getpixel(RING) == near(shade(2))


@pytest.mark.parametrize("name", ["run.html", "run.gif", "run.jsonl"])
def test_the_command_writes_files_that_only_their_owner_reads(tmp_path, name):
    story()
    (tmp_path / name).write_text("old")
    (tmp_path / name).chmod(0o644)
    done = cli("report", "story", "--output", name, "--json", cwd=tmp_path)
    assert done.json == {"id": "story", "output": str(tmp_path / name)}
    assert (tmp_path / name).stat().st_size > 1000
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*") if path.is_file()} == {0o600}


def test_the_command_defaults_to_a_page_named_after_the_run(tmp_path):
    story()
    assert "private data" in cli("report", "story", cwd=tmp_path).out
    assert "task Save" in (tmp_path / "story.html").read_text()
    assert "No run other" in cli("report", "other", code=2, cwd=tmp_path).err


@pytest.mark.parametrize(
    ("name", "problem"),
    [("run.pdf", ".html, .gif or .jsonl"), ("missing/run.html", "no folder"), ("taken.html", "is a folder")],
)
def test_a_wrong_output_says_what_is_wrong(tmp_path, name, problem):
    (tmp_path / "taken.html").mkdir()
    with pytest.raises(UsageError, match=problem):
        story().export(tmp_path / name)


def test_a_gif_needs_a_picture(tmp_path):
    with pytest.raises(UsageError, match="no pictures"):
        story([]).export(tmp_path / "run.gif")
