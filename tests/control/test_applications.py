"""Finding installed applications among desktop entries."""

import pytest

from gui_graph.control.applications import find_application
from gui_graph.desktop import VirtualDesktop
from gui_graph.errors import UsageError
from tests.desktop.apps import window_of


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "system"))

    def write(identifier, *lines, place="system"):
        file = tmp_path / place / "applications" / f"{identifier}.desktop"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join(["# A comment", "[Desktop Entry]", "Type=Application", *lines]))

    return write


@pytest.mark.parametrize("name", ["Notes", " nOTES ", "笔记", "Text Editor", "Éditeur", "org.x.Pad.desktop", "cat"])
def test_an_application_answers_to_each_of_its_names(install, name):
    install(
        "org.x.Pad",
        *("Name=Notes", "Name[zh_CN]=笔记", "GenericName=Text Editor", "GenericName[fr]=Éditeur", "Exec=cat %U"),
        *("[Desktop Action new]", "Name=New", "Exec=cat --new"),
    )
    assert find_application(name) == ["cat"]


def test_the_command_is_unquoted_and_loses_its_field_codes(install):
    install("a", "Name=A", r'Exec=echo %i "two words" 100%% "a\\\\b \\"c\\" \\$d" it' + "'s --file=%f %F")
    assert find_application("A") == ["echo", "two words", "100%", 'a\\b "c" $d', "it's", "--file="]


@pytest.mark.parametrize("name", ["ls", "/bin/ls", "Notes --help", "Notes; ls", "env", "", "../applications/notes"])
def test_nothing_but_an_entry_can_be_named(install, name):
    install("notes", "Name=Notes", "Exec=env A=1 cat")
    with pytest.raises(UsageError, match="nearest names: Notes"):
        find_application(name)


@pytest.mark.parametrize("line", ["Hidden=true", "TryExec=/no/such", "Exec=no-such-program", "Type=Link", "broken"])
def test_an_entry_that_cannot_be_used_is_passed_over(install, line):
    install("notes", "Name=Notes", "Exec=cat", line)
    with pytest.raises(UsageError, match="No installed application"):
        find_application("Notes")


def test_the_users_entry_replaces_the_systems(install):
    install("kde/notes", "Name=Notes", "Exec=cat")
    install("kde-notes", "Name=Notes", "Exec=cat -n", place="home")
    assert find_application("Notes") == ["cat", "-n"]
    install("kde-notes", "Hidden=true", place="home")
    with pytest.raises(UsageError):
        find_application("Notes")


def test_an_ambiguous_name_lists_the_choices_and_an_exact_one_wins(install):
    install("one", "Name=One", "GenericName=Editor", "Exec=cat")
    install("two", "Name=Two", "GenericName=Editor", "Exec=tac")
    install("handler", "Name=Two", "NoDisplay=true", "Exec=tac --url")
    with pytest.raises(UsageError, match=r"One \(one\), Two \(two\)"):
        find_application("editor")
    assert find_application("Two") == ["tac"]
    install("three", "Name=Editor", "Exec=echo")
    assert find_application("editor") == ["echo"]


def test_a_misspelt_name_gets_the_nearest_first(install):
    install("a", "Name=Archive", "Exec=cat")
    install("c", "Name=Calculator", "Exec=tac")
    with pytest.raises(UsageError, match="nearest names: Calculator, Archive"):
        find_application("calculater")


def test_a_terminal_application_gets_a_terminal(install):
    install("pager", "Name=Pager", "Exec=cat -n", "Terminal=true")
    assert find_application("Pager")[1:] == ["-e", "cat", "-n"]


def test_a_real_application_starts():
    with VirtualDesktop(size=(800, 600)) as desktop:
        desktop.launch(find_application("Mousepad"))
        assert "Mousepad" in window_of(desktop, "mousepad").title
