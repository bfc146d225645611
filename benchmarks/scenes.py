"""The apps and the steps on which time per step is measured. Points are pixels of a 1920x1080 screen's top left."""

import random

from gui_graph import Click, Hotkey, Scroll, Type


def busy_page(path):
    """A shop's front page: some 250 visible links, labels, controls and photo-like pictures."""
    rng = random.Random(1)
    words = "amber basket copper drawer engine fabric garden hammer island jacket kettle ladder marble".split()  # noqa: SIM905

    def text(count):
        return " ".join(rng.choices(words, k=count))

    cards = "".join(
        f"<div class=card><canvas width=220 height=90></canvas><a href=#{n}>{text(3)}</a><p>{text(12)}</p>"
        f"<label><input type=checkbox>Compare</label> <button>Add {n}</button></div>"
        for n in range(300)
    )
    path.write_text(f"""<!doctype html><title>Shop</title><style>
        body {{ font: 14px sans-serif; margin: 0 }} nav a {{ margin: 12px }} nav {{ padding: 10px; background: #def }}
        header {{ position: sticky; top: 0; background: #fff; z-index: 1 }}
        header input {{ width: 800px; height: 150px; font-size: 18px }}
        .card {{ display: inline-block; width: 220px; margin: 6px; vertical-align: top }}</style>
        <header><input aria-label=Search><input aria-label=Postcode>
        <nav>{"".join(f"<a href=#n{n}>{text(1)}</a>" for n in range(20))}</nav></header>{cards}
        <script>for (const canvas of document.querySelectorAll('canvas')) {{ const pen = canvas.getContext('2d');
          for (let i = 0; i < 200; i++) {{ pen.fillStyle = `hsl(${{Math.random() * 360}} 50% 55% / .5)`;
            pen.fillRect(Math.random() * 220, Math.random() * 90, 18, 12) }} }}</script>""")
    return path.as_uri()


def editor(folder):
    path = folder / "notes.txt"
    path.write_text("".join(f"Line {n}: the quick brown fox jumps over the lazy dog, again.\n" for n in range(2000)))
    return ["mousepad", str(path)], [
        Click(x=300, y=300), Type(text="first words"), Hotkey(keys=["enter"]), Type(text="and some more"),
        Click(x=200, y=500), Hotkey(keys=["shift", "end"]), Type(text="replaced"), Hotkey(keys=["ctrl", "z"]),
        Scroll(x=600, y=500, direction="down", amount=5), Click(x=250, y=700),
    ]  # fmt: skip


def web(folder):
    return ["chromium", "--kiosk", busy_page(folder / "shop.html")], [
        Click(x=400, y=80), Type(text="copper kettle"), Hotkey(keys=["ctrl", "a"]), Type(text="ladder"),
        Click(x=1200, y=80), Type(text="AB1 2CD"), Hotkey(keys=["backspace"]),
        Scroll(x=900, y=700, direction="down", amount=5), Click(x=400, y=80), Type(text=" red"),
    ]  # fmt: skip


def calc(folder):
    return ["libreoffice", "--calc"], [
        Click(x=300, y=300), Type(text="12"), Hotkey(keys=["enter"]), Type(text="30"), Hotkey(keys=["enter"]),
        Click(x=600, y=500), Type(text="total"), Hotkey(keys=["tab"]),
        Scroll(x=900, y=600, direction="down", amount=5), Click(x=800, y=400),
    ]  # fmt: skip
