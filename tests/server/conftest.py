import pytest
from editor import Editor


@pytest.fixture(scope="session")
def _shared(tmp_path_factory):
    with Editor(tmp_path_factory.mktemp("workspace"), "--no-cache") as editor:
        yield editor
    assert editor.process.returncode == 0
    assert "Traceback" not in editor.errors and "derivations:" not in editor.errors


@pytest.fixture
def editor(_shared, tmp_path):
    """One server for most tests, each with a project of its own."""
    (tmp_path / ".git").mkdir()
    _shared.folder, _shared.messages = tmp_path, []
    yield _shared
    for uri in list(_shared.texts):
        _shared.close(uri)
