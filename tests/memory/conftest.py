import pytest

from memory.vectors import vector_table


@pytest.fixture
def scanned(monkeypatch):
    """How many vectors each exact scan has compared."""
    counts = []
    scan = vector_table.scan

    def counting(rows, query):
        ids, cosines = scan(rows, query)
        counts.append(len(ids))
        return ids, cosines

    monkeypatch.setattr(vector_table, "scan", counting)
    return counts
