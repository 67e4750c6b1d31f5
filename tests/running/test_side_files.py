"""Side files in a folder of their own, and marks on single steps, through the command line."""

import pytest

DECLARED = r"let a, b \in \mathbb{R}"


@pytest.fixture
def notes(project):
    return project.write("chapters/notes.md", "$$ (a + b)^2 = (a + b)(a + b) = a^2 + b^2 $$\n")


def said(project, *arguments):
    done = project.command("check", *arguments)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("place", ["side/chapters/notes.md.derive", "side/notes.md.derive"])
def test_the_option_and_the_setting_name_the_folder(project, notes, place):
    project.write(place, f"{DECLARED}\nat 1 (a + b)^2\nwrong\n")
    assert said(project, notes)[0] == 1
    assert said(project, notes, "--side-files", "side")[0] == 0
    project.write("derivations.toml", 'side-files = "side"\n')
    assert said(project, notes)[0] == 0


def test_the_cache_sees_a_side_file_come_change_and_go(project, notes, tmp_path):
    assert "suspect" in said(project, notes)[1]
    side = project.write(notes + ".derive", DECLARED)
    assert "refuted" in said(project, notes)[1]
    project.write(side, f"{DECLARED}\nassume a = 0")
    assert said(project, notes)[0] == 0
    (tmp_path / "book" / side).unlink()
    assert "suspect" in said(project, notes)[1]


def test_a_missing_folder_is_named(project, notes):
    status, output = said(project, notes, "--side-files", "nowhere")
    assert status == 2 and "no folder nowhere" in output


def test_the_shipped_side_files_are_found_outside_the_checkout(project):
    project.write("dmft-post.md", "$$ 1 + 1 = 2 $$\n")
    status, output = said(project, "dmft-post.md", "--side-files", "derivations/catalogue/texts")
    assert status == 2 and "no display starts like this" in output


@pytest.mark.parametrize(("mark", "status"), [("1, 3", 0), ("1", 1), ("1, 2, 3", 1), ("", 0)])
def test_wrong_is_about_just_the_steps_that_it_names(project, mark, status):
    project.notes("2 (a + b) = a + b = b + a = 2a + 2b", directives=f"{DECLARED}\nwrong {mark} a lost factor")
    assert said(project, "notes.md")[0] == status
