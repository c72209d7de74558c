import pytest

from tests.support.window import Window


@pytest.fixture
def window(tmp_path, daemon):
    return Window(tmp_path, daemon.url, daemon.token)
