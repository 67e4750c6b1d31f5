"""The options of the pytest plugin. Every pytest run imports this module, so it does nothing else."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("derivations").addoption
    add("--derivations", action="store_true", help="check documents and Python derivations as tests")
    add("--derivations-strict", action="store_true", help="fail on open and conditional steps too")
    add("--derivations-seed", type=int, default=0, metavar="N", help="the seed of the numeric tests")
    add("--derivations-baseline", metavar="FILE", help="the accepted suspect, open and conditional steps")
    add("--derivations-no-cache", action="store_true", help="neither read nor write cached results")
    add("--derivations-run-code", action="store_true", help="run the functions that documents name")
    parser.addini("derivations", "check documents and Python derivations as tests", type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("derivations") or config.getini("derivations"):
        config.pluginmanager.import_plugin("derivations.pytest_items")
