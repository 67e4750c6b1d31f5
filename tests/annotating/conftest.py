import pytest

from derivations import process
from derivations.cli import main
from derivations.running.run import Options, run


class Author:
    def __init__(self, capture):
        self.capture = capture

    def annotate(self, *arguments, status=0):
        assert main(["annotate", *map(str, arguments)]) == status
        return self.capture.readouterr()

    def results(self, path, **options):
        return run([str(path)], Options(**options)).results


@pytest.fixture
def author(tmp_path, monkeypatch, capsysbinary):
    (tmp_path / "book" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "book")
    monkeypatch.setenv("DERIVATIONS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(process, "shares_terms", True)  # which the command changes
    monkeypatch.setattr(process, "tune", lambda: None)
    return Author(capsysbinary)
