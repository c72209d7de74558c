"""English forms that no stemmer joins: a question says "did we choose" where the memory says "chose"."""

from functools import cache

from memory.text import words

FORMS = """become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, draw drew drawn, drink drank drunk, drive drove driven,
    eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, foot feet,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone, grow grew grown,
    hang hung, hear heard, hide hid hidden, hold held, keep kept, knife knives, know knew known, learn learnt,
    leave left, lend lent, lose lost, make made, man men, meet met, mouse mice, pay paid, person people,
    ride rode ridden, run ran, say said, see saw seen, sell sold, send sent, shelf shelves, shoot shot,
    sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    swim swam swum, take took taken, teach taught, tell told, think thought, throw threw thrown, tooth teeth,
    wake woke woken, wear wore worn, win won, woman women, write wrote written"""


def forms_of(term: str) -> tuple[str, ...]:
    return _families().get(term, (term,))


@cache
def _families() -> dict[str, tuple[str, ...]]:
    return {term: family for family in map(tuple, map(words.terms, FORMS.split(","))) for term in family}
