"""What the owner keeps out of the memory: pauses, excluded projects and turns off the record."""

import json
import re
import time
from pathlib import Path

from engram.client import paths, project
from engram.client.capture import redaction, state
from engram.client.errors import Failure

FILE = "privacy.json"
# "This" must mean the message: in "don't log this error twice", it is about the owner's program.
_THE_MESSAGE = (
    r"(?=\s+(?:turn|message|prompt|conversation|chat|session|question|one|part|bit|next|please|pls|but|anywhere|i|my)\b"
    r"|\s*(?:[.,:;!?()\n–—]|-\s|$))"
)
OFF_THE_RECORD = (
    rf"(?i)\b(?:don['’]?t|do\s+not|never)\s+(?:log|record)\s+(?:any of )?(?:this|that){_THE_MESSAGE}"
    r"|\b(?:don['’]?t|do not) (?:remember|save|store) this(?= (?:turn|message|prompt|conversation)| ?[.,:;!\n]|$)"
    r"|(?:^|[^\w\s]|\n|\b(?:is|s|stays?|remains?|strictly|totally|completely|go|going|speaking|talk|just|ok|okay|so|but"
    r"|and|keep (?:this|it|that)(?: \w+)?|this))\s*off[ -]the[ -]record\b"
)


class PrivacyRules:
    """The owner's standing choices. Pauses are kept when they are over, so that an import leaves them out too."""

    def __init__(self) -> None:
        text = paths.read_text(state.path(FILE))
        try:
            saved = json.loads(text or '{"pauses": [], "excluded": []}')
            self.pauses = [(float(start), end and float(end)) for start, end in saved["pauses"]]
            self.excluded = [{name: str(one[name]) for name in ("key", "name", "folder")} for one in saved["excluded"]]
        except (ValueError, KeyError, TypeError):
            raise Failure(f"{state.path(FILE)} is damaged, so nothing is captured. Repair or delete it.") from None

    @property
    def paused(self) -> bool:
        return bool(self.pauses) and self.pauses[-1][1] is None

    def paused_at(self, moment: float) -> bool:
        return any(start <= moment and (end is None or moment < end) for start, end in self.pauses)

    def pause(self) -> None:
        if not self.paused:
            self.pauses.append((time.time(), None))
            self._save()

    def resume(self) -> None:
        if self.paused:
            self.pauses[-1] = (self.pauses[-1][0], time.time())
            self._save()

    def excludes(self, folder: str | Path) -> bool:
        """Any checkout of an excluded repository, and anything below an excluded folder."""
        if not self.excluded:
            return False
        key, root = project.identify(folder)["key"], project.root(folder)
        return any(one["key"] == key or root.is_relative_to(one["folder"]) for one in self.excluded)

    def exclude(self, folder: str | Path, excluded: bool = True) -> None:
        chosen = project.identify(folder) | {"folder": str(project.root(folder))}
        others = [one for one in self.excluded if one["key"] != chosen["key"] and one["folder"] != chosen["folder"]]
        self.excluded = [*others, chosen] if excluded else others
        self._save()

    def _save(self) -> None:
        paths.data_home().mkdir(mode=0o700, parents=True, exist_ok=True)
        paths.write_private(state.path(FILE), json.dumps({"pauses": self.pauses, "excluded": self.excluded}, indent=2))


class CaptureFilter:
    """Which turns of one conversation are off the record."""

    def __init__(self, turns: list[str] | None = None, now: bool = False, withheld: bool = False) -> None:
        self.turns = turns or []
        self.now = now
        # Claude Code's own summary may repeat anything that was withheld, so from then on it is not kept.
        self.withheld = withheld

    def begin(self, turn: str, prompt: str, *, by_owner: bool, blocked: bool) -> None:
        """A turn that the owner did not begin, such as a background task's report, continues the one before."""
        public = redaction.without_private(prompt)
        if by_owner:
            self.now = _asks_for_silence(prompt) or (public != prompt and not public.strip())
        self.now = self.now or blocked
        self.withheld = self.withheld or self.now or public != prompt
        if self.now and turn and turn not in self.turns:
            self.turns.append(turn)

    def hides(self, turn: str) -> bool:
        return self.now or turn in self.turns

    @classmethod
    def load(cls, session: str) -> "CaptureFilter":
        return cls(**state.read("withheld", state.file_name(session)))

    def save(self, session: str) -> None:
        if self.withheld:
            state.write(vars(self), "withheld", state.file_name(session))


def _asks_for_silence(prompt: str) -> bool:
    return bool(re.search(OFF_THE_RECORD, prompt))
