import pytest

from memory import Memory, MemorySettings
from memory.backup.restore import restore
from tests.support.backups import furnish, packed


@pytest.fixture(scope="session")
def backup(tmp_path_factory):
    home = tmp_path_factory.mktemp("original")
    memory = Memory(MemorySettings(home=home, models_folder=home / "none", models={"fetch": False}))
    try:
        return packed(furnish(memory))
    finally:
        memory.close()


@pytest.fixture
def furnished(make_memory, backup, tmp_path):
    """Makes a memory by name, with something of everything in it."""

    def furnished(name):
        restore([backup], tmp_path / name, overwrite=False)
        return make_memory(name)

    return furnished
