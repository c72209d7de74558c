import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = [
    "tests.support.models",
    "tests.support.loaded_once",
    "tests.support.memory",
    "tests.support.daemon",
    "tests.support.hardware",
    "tests.support.claude_code",
    "tests.support.creature",
    "tests.support.released",
]

# `--hypothesis-profile long -m hypothesis` runs the same tests with more examples.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=2400)
settings.load_profile("seeded")

# The slowest files, which start first so that no worker is left with one of them when the others have finished.
SLOWEST = [
    "tests/memory/vectors/test_chroma.py",
    "tests/engram/test_claude_code.py",
    "tests/memory/readers/test_corpus.py",
    "tests/memory/things/test_things.py",
    "tests/creature/test_watching.py",
    "tests/engram/test_daemon.py",
    "tests/engram/test_installed.py",
    "tests/engram/test_all_together.py",
    "tests/test_faults.py",
    "tests/mcp_server/test_viewer.py",
    "tests/mcp_server/test_viewer_jobs.py",
    "tests/memory/vectors/test_chroma_server.py",
    "tests/memory/search/test_pictures.py",
    "tests/memory/pipeline/test_read_files.py",
    "tests/memory/readers/test_recordings.py",
    "tests/releases/test_upgraded_conversations.py",
    "tests/releases/test_released_client.py",
]

DATA = os.environ.get("ENGRAM_DATA") and Path(os.environ["ENGRAM_DATA"]).absolute()


@pytest.fixture(autouse=True, scope="session")
def away_from_the_real_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("ENGRAM_") and name not in ("ENGRAM_DATA", "ENGRAM_MODELS"):
                patch.delenv(name)
        patch.setenv("ENGRAM_HOME", str(tmp_path_factory.mktemp("stray-home")))
        patch.setenv("TZ", "UTC")
        yield


@pytest.fixture(scope="session")
def data():
    if not DATA:
        pytest.skip("ENGRAM_DATA does not name the folder of evaluation data")
    return DATA


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(SLOWEST)}
    items.sort(key=lambda item: places.get(item.nodeid.partition("::")[0], len(places)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    if report.skipped and os.environ.get("TESTS_MAY_SKIP") == "no":
        report.outcome, report.longrepr = "failed", f"nothing may be skipped here: {report.longrepr}"
    return report
