"""The stepper as a student meets it: in a pseudo-terminal, read off an emulated screen."""

import os
import sys

import pytest

pexpect, pyte = pytest.importorskip("pexpect"), pytest.importorskip("pyte")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminal of this kind")

ROWS, COLUMNS = 200, 70
TAB, UP, ENTER, CTRL_C, CTRL_D = "\t", "\x1b[A", "\r", "\x03", "\x04"


class Terminal:
    def __init__(self, *arguments):
        environment = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
        environment.pop("NO_COLOR", None)
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.Stream(self.screen)
        command = ["-m", "derivations", *arguments]
        self.child = pexpect.spawn(
            sys.executable, command, env=environment, dimensions=(ROWS, COLUMNS), encoding="utf-8"
        )
        self.screen.write_process_input = self.child.send

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display if line.strip()]

    def type(self, keys, until, showing=""):
        """Wait until the last line is `until`, and the screen holds `showing`."""
        self.child.send(keys)
        while not (self.lines[-1:] == [until] and showing in "\n".join(self.lines)):
            self.stream.feed(self.child.read_nonblocking(65536, timeout=120))


def test_editing_completion_history_and_interruption(tmp_path):
    notes = tmp_path / "notes.md"
    notes.write_text("<!-- derive\nlet a > 0\n-->\n$$ 1 + \\sqrt{a^2} = 1 + a = a + 1 $$\n")
    terminal = Terminal("step", str(notes))
    with terminal.child:
        terminal.type("", "1/2>")
        underlined = [cell.data for row in terminal.screen.buffer.values() for cell in row.values() if cell.underscore]
        assert underlined == ["a"]
        terminal.type(ENTER, "2/2>", showing="Step 2 of 2")
        terminal.type("dr" + TAB, "2/2> drop")
        terminal.type(" " + TAB, "2/2> drop a > 0")
        terminal.type(ENTER, "2/2>", showing="step 1 breaks")
        terminal.type(UP, "2/2> drop a > 0")
        terminal.type(CTRL_C, "2/2>", showing="still on step 2")
        terminal.child.send(CTRL_D)
        terminal.child.expect(pexpect.EOF, timeout=120)
    assert terminal.child.exitstatus == 0
