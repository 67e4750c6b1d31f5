import doctest
from pathlib import Path


def test_the_examples_run_as_printed():
    page = (Path(__file__).parents[2] / "docs" / "numeric.md").read_text("utf-8").replace("```", "")
    failed, attempted = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(page, {}, "numeric.md", None, 0)
    )
    assert attempted and not failed
