import pytest

from memory.index import vectors


@pytest.fixture
def scanned(monkeypatch):
    """How many vectors each exact scan has compared."""
    counts = []
    scan = vectors.scan

    def counting(rows, query):
        ids, cosines = scan(rows, query)
        counts.append(len(ids))
        return ids, cosines

    monkeypatch.setattr(vectors, "scan", counting)
    return counts
