"""The server's processes. A stand-in for the checker hangs, dies or prints where a step says so."""

import os
import subprocess
import sys
import time

import pytest
from editor import COMMAND, Editor
from lsprotocol import types

PROGRAM = """
import os, sys, time
from pathlib import Path
from derivations import cli, process
process.shares_terms = False
from derivations.documents import read as documents
from derivations.running import units

real = units.check_step

def check_step(step, seed):
    with open("checked", "a") as log:
        print(os.getpid(), step.written, file=log)
    while "101" in step.written:
        time.sleep(0.001)
    if "202" in step.written or ("303" in step.written and not Path("died").exists()):
        Path("died").touch()
        os._exit(9)
    if "404" in step.written:
        print("from Python", flush=True)
        os.write(1, b"from a library")
    return real(step, seed)

def read(block, environment):
    if "505" in getattr(getattr(block, "formula", None), "text", ""):
        Path("reading").touch()
        while True:
            time.sleep(0.001)
    return real_read(block, environment)

units.check_step = check_step
real_read, documents.read = documents.read, read
if __name__ == "__main__":
    sys.exit(cli.main())
elif Path("unable").exists():
    os._exit(3)
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "bin").mkdir()
    (program := tmp_path / "bin" / "program.py").write_text(PROGRAM)
    (tmp_path / "checked").touch()
    return lambda *options: Editor(tmp_path, *options, command=[sys.executable, str(program)])


def displays(*formulas):
    return "".join(f"$$ {formula} $$\n\n" for formula in formulas)


def log(editor):
    """The process and the text of each step that was checked."""
    return [line.split(" ", 1) for line in (editor.folder / "checked").read_text().splitlines()]


def checked(editor):
    return [step for _, step in log(editor)]


def eventually(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


def test_only_what_an_edit_changes_is_checked(start):
    with start("--no-cache") as editor:
        editor.write("a.md", displays("1 = 1", "2 = 2", "3 = 3"))
        editor.write("a.md", displays("1 = 1", "2 = 5", "3 = 3"))
        editor.write("a.md", "# A heading\n\nSome words.\n\n" + displays("1 = 1", "2 = 2", "3 = 3"))
        assert checked(editor) == ["1 = 1", "2 = 2", "3 = 3", "2 = 5"]


def test_results_come_from_earlier_runs_of_check_and_of_the_server(start, tmp_path):
    (tmp_path / "a.md").write_text(displays("1 = 1"))
    with start() as editor:
        subprocess.run([sys.executable, "bin/program.py", "check", "a.md"], cwd=tmp_path, check=True)
        assert len(editor.write("a.md", displays("1 = 1", "2 = 5"))) == 1
        editor.hover("a.md", "|= 5")  # by when it has stored them
    with start() as editor:
        assert len(editor.write("a.md", displays("1 = 1", "2 = 5"))) == 1
    assert checked(editor) == ["1 = 1", "2 = 5"]


def test_a_step_that_hangs_gives_way_to_edits_and_questions(start):
    with start("--deadline", "0") as editor:
        editor.send("a.md", displays("1 = 2", "101 = 101", "3 = 3"))
        editor.until(lambda: editor.published.get(editor.uri("a.md")))  # what came before it
        assert editor.hover("a.md", "|= 3").startswith("**proved**")
        editor.send("a.md", displays("1 = 2", "101 = 101", "3 = 4"))
        editor.until(lambda: len(editor.published[editor.uri("a.md")]) == 2)
        assert len(editor.write("a.md", displays("1 = 2", "5 = 5", "3 = 4"))) == 2
        assert len({process for process, _ in log(editor)}) == 1


def test_a_display_whose_reading_hangs_gives_way_to_edits(start, tmp_path):
    with start("--deadline", "0") as editor:
        editor.send("a.md", displays("1 = 1", "505 = 505"))
        eventually((tmp_path / "reading").exists)
        assert len(editor.write("a.md", displays("1 = 1", "5 = 6"))) == 1
        assert checked(editor) == ["1 = 1", "5 = 6"]


def test_a_question_that_hangs_holds_up_no_other_and_can_be_cancelled(start):
    with start("--deadline", "0") as editor:
        editor.write("b.md", displays("1 = 1"))
        editor.send("a.md", displays("101 = 101"))
        params = types.HoverParams(editor.document("a.md"), editor.at("a.md", "|="))
        slow = editor.client.protocol.send_request("textDocument/hover", params, msg_id="slow")
        assert editor.hover("b.md", "|=").startswith("**proved**")
        editor.notify("$/cancelRequest", types.CancelParams("slow"))
        editor.send("b.md", displays("1 = 2"))
        assert len(editor.settled("b.md")) == 1
        assert slow.exception().code == types.LSPErrorCodes.RequestCancelled


def test_later_results_stay_in_their_new_places_while_an_edit_is_checked(start):
    later = displays("3 = 4") + "<!-- derive let -->\n"
    with start("--deadline", "0") as editor:
        assert [each.range.start.line for each in editor.write("a.md", displays("1 = 1") + later)] == [4, 2]
        editor.send("a.md", "\n" + displays("101 = 101") + later)
        editor.until(lambda: editor.stages[editor.uri("a.md")])
        assert [each.range.start.line for each in editor.published[editor.uri("a.md")]] == [5, 3]


def test_a_step_fails_at_the_deadline_and_is_not_tried_again(start):
    with start("--deadline", "5") as editor:
        late, false = editor.write("a.md", displays("101 = 101", "1 = 2"))
        assert "stopped at the limit of 5 seconds" in late.message and false.code == "refuted"
        assert len(editor.write("a.md", displays("2 = 2", "101 = 101"))) == 1
        assert checked(editor).count("101 = 101") == 1


def test_a_step_is_given_up_when_its_worker_has_died_twice(start):
    with start() as editor:
        dead, false = editor.write("a.md", displays("303 = 303", "202 = 202", "1 = 2"))
        assert (dead.range.start.line, false.code) == (2, "refuted")
        assert "its worker died twice" in dead.message
        assert len(editor.hints("a.md")) == 1


def test_a_worker_that_cannot_start_is_reported_and_tried_again_after_an_edit(start, tmp_path):
    (tmp_path / "unable").touch()
    with start() as editor:
        (error,) = editor.write("a.md", displays("1 = 1"))
        assert error.message.startswith("not read: the checker is at fault")
        assert editor.hover("a.md", "|=") is None
        (tmp_path / "unable").unlink()
        assert editor.write("a.md", displays("2 = 2")) == []


def test_what_is_printed_does_not_reach_the_editor(start):
    with start() as editor:
        assert len(editor.write("a.md", displays("404 = 1"))) == 1
    assert editor.errors == "from Python\nfrom a library"


def test_no_code_of_the_project_is_run(start, tmp_path):
    for name in ("model", "signal", "pickle", "multiprocessing", "numpy"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w').close()\ndef double(x):\n    return 2 * x\n")
    with start() as editor:
        text = "<!-- derive\nlet x \\in \\mathbb{R}\ncode model.py:double\n-->\n$$ x + x = 2x $$\n"
        assert editor.write("a.md", text) == []
        assert len(editor.hints("a.md")) == 1
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="looks for the process there")
def test_the_worker_ends_with_the_server(start):
    def is_running(process):
        try:
            with open(f"/proc/{process}/stat") as status:
                return status.read().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    with start("--deadline", "0") as editor:
        editor.send("a.md", displays("101 = 101"))
        editor.hints("a.md")
        eventually(lambda: log(editor))
        editor.process.kill()
        eventually(lambda: not is_running(log(editor)[0][0]))
        editor.run(editor.process.wait())


def test_the_end_of_input_ends_the_server():
    done = subprocess.run([*COMMAND, "lsp"], stdin=subprocess.DEVNULL, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (1, b"", b"")


def test_no_other_command_imports_the_protocol(tmp_path):
    (tmp_path / "a.md").write_text(displays("1 = 1"))
    program = "import sys, derivations.cli as c; c.main(['check', 'a.md']); sys.exit('lsprotocol' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True).returncode == 0
