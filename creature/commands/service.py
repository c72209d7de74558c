"""Carries out a spoken command, and words the reply."""

import re
from typing import Any

from memory import Draft, Memory, Query

_OPENING = re.compile(r"(?i)^(?:(?:hey|okay|ok|alexa|jarvis|nabu|mycroft|engram|please)\b\W*)+")


class Commands:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def answer(self, text: str, *, heard: bool, dry_run: bool = False) -> dict[str, Any]:
        """Acts on one sentence, and speaks nothing. `sources` are the ids of the records that the reply repeats."""
        said = _OPENING.sub("", text.strip())
        intent, reply, sources = "other", "Sorry, I didn't understand that.", []
        if note := re.fullmatch(r"(?i)remember,? that,? (.+)", said):
            draft = Draft(description=note[1], source="heard" if heard else "user")
            intent, reply = "remember", f"I'll remember: {note[1]}"
            sources = [] if dry_run else self._memory.records.add([draft])
        elif re.match(r"(?i)what time is it", said):
            intent, reply = "clock", f"It's {self._memory.now():%H:%M}."
        elif re.match(r"(?i)where\b", said):
            hits = self._memory.search(Query(query=said, type=["note"], source="heard", limit=1)).hits
            sources = [hit.record for hit in hits if hit.strong]
            intent, reply = "find", sources[0].description if sources else "I don't know."
        return {"intent": intent, "reply": reply, "expects_answer": False, "sources": [one.id for one in sources]}
