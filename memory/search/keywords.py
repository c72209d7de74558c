"""Passages that share terms with the query."""

from memory.search.scope import Scope
from memory.store.database import EACH

MOST_TERMS = 48
OVERFETCH = 5


def matching(scope: Scope, terms: list[str], most: int) -> dict[int, float]:
    """The best passages in scope that hold any of the terms, with their BM25 scores."""
    if not terms:
        return {}
    # Terms hold no punctuation, and quoting keeps one such as "not" from being read as an operator.
    expression = " OR ".join(f'"{term}"' for term in terms[:MOST_TERMS])

    def best(count: int, among: str | None = None, *parameters: object) -> dict[int, float]:
        rows = scope.db.execute(
            f"""SELECT rowid, -bm25(passage_terms) AS score FROM passage_terms WHERE passage_terms MATCH ?
                {f"AND +rowid IN {among}" if among else ""} ORDER BY score DESC LIMIT ?""",
            (expression, *parameters, count),
        )
        return dict(map(tuple, rows))

    if scope.is_everything:
        return best(most)
    if scope.few_passages:
        return best(most, EACH, scope.few_passages)
    overall = best(most * OVERFETCH)
    kept = scope.keep(overall)
    if len(kept) >= most or len(overall) < most * OVERFETCH:
        return {passage: score for passage, score in overall.items() if passage in kept}
    return best(most, scope.all_passages, *scope.parameters)
