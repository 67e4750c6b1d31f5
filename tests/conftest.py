import pytest


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    """No test reads or writes the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DERIVATIONS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
