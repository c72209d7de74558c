from memory import Draft
from memory.api import Filters
from tests.support.conversations import turn
from tests.support.memory import hits, note


def test_what_else_would_change_is_named_and_nothing_is_erased(open_memory):
    memory = open_memory()
    memory.conversations.take(turn("Never deploy on Fridays", "Noted."))
    memory.catch_up()
    (prompt,) = [hit.record for hit in hits(memory, type=["message"]) if hit.record.speaker == "user"]
    old = note(memory, "The code is 4471", pinned=True)
    new = note(memory, "The code is 9032", replaces=[old.id])
    reminder = memory.reminders.add(Draft(type="reminder", description="Tea"), "when_touched", "", None)
    revision = memory.revision()

    assert memory.consequences([prompt.id, new.id, new.id, reminder.id], Filters()) == (
        3,
        [
            "1 observation is rewritten without what is forgotten, or erased if nothing is left",
            "1 summary is rewritten without what is forgotten, or erased if nothing is left",
            "1 pinned memory leaves Claude's briefing",
            "1 standing reminder is cancelled",
            "1 replaced memory counts as current again",
        ],
    )
    assert memory.consequences([], Filters(type=["note"])) == (2, ["1 pinned memory leaves Claude's briefing"])
    assert memory.revision() == revision
    memory.forget([old.id])
    assert memory.revision() != revision
