import pytest

from gui_graph.keys import NAMED_KEYS, key_name, split_keys


def test_every_name_is_its_own_spelling():
    assert all(key_name(name) == name and split_keys(name.upper()) == [name] for name in NAMED_KEYS)


@pytest.mark.parametrize(
    ("chord", "keys"),
    [
        ("Ctrl+S", "ctrl s"),
        ("ctrl-s", "ctrl s"),
        ("ctrl, s", "ctrl s"),
        ("ctrl＋s", "ctrl s"),
        ("ctrl++", "ctrl +"),
        ("ctrl +", "ctrl +"),
        ("ctrl + -", "ctrl -"),
        ("ctrl+,", "ctrl ,"),
        ("ctrl ,", "ctrl ,"),
        ("ctrl shift page down", "ctrl shift pagedown"),
        ("ctrl left", "ctrl left"),
        ("alt+arrow left", "alt left"),
        ("Control_L+Page_Up", "ctrl pageup"),
        ("ControlLeft+KeyA", "ctrl a"),
        ("⌘ space", "meta space"),
        ("win", "meta"),
        (" ", "space"),
        ("+", "+"),
        ("É", "é"),
    ],
)
def test_a_chord_is_split_however_it_is_joined(chord, keys):
    assert split_keys(chord) == keys.split()


@pytest.mark.parametrize("chord", ["savebutton", "ctrl+f25", "\x00", "a " * 1000])
def test_what_is_not_a_key_is_refused(chord):
    with pytest.raises(ValueError, match="key"):
        split_keys(chord)
