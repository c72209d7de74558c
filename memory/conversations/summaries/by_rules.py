"""Observations and summaries by rule: sentences are picked from what was said, and none is invented."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from memory.conversations.summaries import patterns
from memory.conversations.turns import Turn
from memory.text import markdown
from memory.text.excerpts import clipped
from memory.text.words import telling_terms

MAX_TITLE, MAX_PART = 240, 700
MAX_A_TURN, MAX_DECISIONS = 5, 3
MIN_TERMS = 3
# Two sentences say the same when one has this share of the other's terms.
SAME = 0.7
# How the title of an observation starts that quotes the turn before.
QUOTING = CHOSEN, AGREED = "Chosen: ", "Agreed: "
_ORDINALS = ("first 1 a", "second 2 b", "third 3 c", "fourth 4 d")

Part = Annotated[str, BeforeValidator(lambda part: "; ".join(map(str, part)) if isinstance(part, list) else part or "")]


class Observation(BaseModel, frozen=True):
    kind: Literal["decision", "feature", "bugfix", "refactor", "discovery", "change"]
    title: str


class Summary(BaseModel, frozen=True):
    asked: Part = ""
    done: Part = ""
    learnt: Part = ""
    left_open: Part = ""

    def text(self) -> str:
        parts = [(name.replace("_", " ").capitalize(), clipped(part, MAX_PART)) for name, part in self]
        return "\n".join(f"{name}: {part}" for name, part in parts if part)


def observe(turn: Turn, before: Turn | None) -> list[Observation]:
    """`before` is the turn whose proposal this one may accept."""
    asked, told = markdown.sentences(turn.prompt), _statements(turn.replies[-1:])
    everything = _statements(reversed(turn.replies))
    work = _work(turn, asked, told)
    found = [*_decisions(turn, before, asked, everything), *_discoveries(turn, told, everything)]
    kept: list[Observation] = []
    # A fix that is also a choice is a fix; any other work that is one is a decision.
    for observation in [*work, *found] if work and work[0].kind == "bugfix" else [*found[: MAX_A_TURN - 1], *work]:
        title = clipped(observation.title, MAX_TITLE)
        if not any(_repeats(title, other.title) for other in kept):
            kept.append(Observation(kind=observation.kind, title=title))
    return kept[:MAX_A_TURN]


def summarise(prompts: Sequence[str], observations: Sequence[Observation], latest: Sequence[Turn]) -> Summary:
    """`latest` are the last few turns, in order."""
    asked = [" ".join(markdown.sentences(prompt)[:2]) for prompt in prompts]
    done = [entry.title for entry in reversed(observations) if entry.kind != "discovery"]
    answer = _statements(reply for turn in latest[-1:] for reply in turn.replies[-1:])
    return Summary(
        asked=_listed([text for text in asked if telling_terms(text) - patterns.STEERING] or asked[:1], 160),
        done=_listed(done or answer[:1], 140),
        learnt=_listed([entry.title for entry in reversed(observations) if entry.kind == "discovery"], 200),
        left_open=_listed(_loose_ends(latest), 200),
    )


def _work(turn: Turn, asked: list[str], told: list[str]) -> list[Observation]:
    """What the turn changed, as one observation."""
    commands = [call.input for call in turn.calls if call.tool == "Bash" and not call.failed]
    lasting = list(filter(patterns.LASTING_COMMAND.search, commands))
    fixed = _first(patterns.FIXED, told)
    if not (turn.edited or lasting or fixed):
        return []
    request = " ".join(asked[:3])
    acted = _first(patterns.ACTED, told)
    wants_more = any(cue.match(request) for cue in (patterns.BUILDS, patterns.REFACTORS))
    if told and (fixed or _first(patterns.DIAGNOSED, told) or (patterns.COMPLAINS.search(request) and not wants_more)):
        # An account of a fix names the cause before the remedy, and mostly opens with it.
        cause = _first(patterns.FINDS, told) or _first(patterns.CAUSE, told[:3]) or told[0]
        remedies = [sentence for sentence in told if sentence != cause]
        remedy = _first(patterns.FIXED, remedies) or _first(patterns.ACTED, remedies) or "".join(remedies[:1])
        cause += "." * (cause[-1] not in ".!:")
        room = MAX_TITLE - min(len(remedy), MAX_TITLE // 3) - 1
        return [Observation(kind="bugfix", title=f"{clipped(cause, room)} {remedy}")]
    title = acted or next((text for text in told if not patterns.LEAVES_OPEN.search(text)), "")
    if not title and turn.edited:
        title = request if _says_something(request) else f"Edited {', '.join(turn.edited[:5])}"
    title = title or f"Ran {lasting[-1]}"
    if turn.edited and patterns.REFACTORS.search(f"{request} {title}"):
        return [Observation(kind="refactor", title=title)]
    is_new = turn.edited and patterns.BUILDS.search(f"{request} {title}")
    return [Observation(kind="feature" if is_new else "change", title=title)]


def _decisions(turn: Turn, before: Turn | None, asked: list[str], told: list[str]) -> list[Observation]:
    owners = [text for text in asked if not text.endswith("?") and patterns.OWNER_DECIDES.search(text)]
    claudes = [text for text in told if patterns.CLAUDE_DECIDES.search(text) and not patterns.PROPOSES.search(text)]
    titles = [
        *(_accepted(turn.prompt, before.replies[-1]) if before and before.replies else ()),
        *[text for text in owners if len(telling_terms(text)) >= 2 and not patterns.AGREES.fullmatch(text[:-1])][:2],
        *claudes[:2],
    ]
    return [Observation(kind="decision", title=title) for title in titles[:MAX_DECISIONS]]


def _accepted(prompt: str, proposal: str) -> Iterator[str]:
    """What "yes" or "the second one" means."""
    if pick := patterns.PICKS.search(prompt[:80]):
        word = pick[pick.lastindex or 0].lower()
        position = next(position for position, names in enumerate(_ORDINALS) if word in names.split())
        if chosen := markdown.options(proposal)[position : position + 1]:
            yield CHOSEN + chosen[0]
            return
    if patterns.AGREES.match(prompt[:80]) and (proposed := _first(patterns.PROPOSES, _statements([proposal]))):
        yield AGREED + proposed


def _discoveries(turn: Turn, told: list[str], everything: list[str]) -> list[Observation]:
    title = _first(patterns.FINDS, everything)
    if not title and turn.calls and not turn.edited and patterns.ASKS_WHY.search(turn.prompt):
        title = _first(patterns.CAUSE, told[:3]) or "".join(told[:1])
    return [Observation(kind="discovery", title=title)] if title else []


def _loose_ends(latest: Sequence[Turn]) -> list[str]:
    ends = []
    for last in latest[-1:]:
        if last.prompt and not last.answered:
            ends.append(f"No final answer to: {last.prompt}")
        if last.calls and last.calls[-1].failed:
            ends.append(f"Failed last: {last.calls[-1].input or last.calls[-1].tool}")
        closing = markdown.sentences("".join(last.replies[-1:]))[-1:]
        ends.extend(text for text in closing if text.endswith("?") and _says_something(text))
    for turn in reversed(latest):
        said = [
            *markdown.sentences("".join(turn.replies[-1:])),
            *markdown.sentences(turn.prompt if turn is last else ""),
        ]
        ends.extend(filter(patterns.LEAVES_OPEN.search, said))
    return ends[:4]


def _statements(replies: Iterable[str]) -> list[str]:
    found = (sentence for reply in replies for sentence in markdown.sentences(reply))
    return [text for text in found if text[-1] != "?" and _says_something(text) and not patterns.PATTER.match(text)]


def _says_something(text: str) -> bool:
    """Unlike "Done." A short "We chose Prisma." does."""
    terms = len(telling_terms(text))
    return terms >= MIN_TERMS or (terms == MIN_TERMS - 1 and bool(patterns.CLAUDE_DECIDES.search(text)))


def _first(cue: re.Pattern[str], sentences: Iterable[str]) -> str:
    return next(filter(cue.search, sentences), "")


def _repeats(text: str, other: str) -> bool:
    terms = telling_terms(text)
    return len(terms & telling_terms(other)) >= SAME * len(terms)


def _listed(texts: Iterable[str], most_each: int) -> str:
    return "; ".join(dict.fromkeys(clipped(text, most_each).rstrip(".") for text in texts if text))
