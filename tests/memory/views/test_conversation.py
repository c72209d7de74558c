import pytest

from memory import NotFound
from memory.api import ConversationPage
from tests.support.conversations import turn


def test_pages_hold_every_message_once_and_in_order(open_memory):
    memory = open_memory()
    said = [(f"Question {number}", f"Answer {number}") for number in range(4)]
    turns = [turn(*pair) for pair in said]
    memory.conversations.take([event for events in reversed(turns) for event in events])
    memory.catch_up()
    pages = [memory.conversation(ConversationPage(session="one", start=start, limit=4)) for start in (0, 4)]
    assert [page["next"] for page in pages] == [4, None]
    assert [one["description"] for page in pages for one in page["results"]] == [text for pair in said for text in pair]
    assert (pages[1]["messages"], len(pages[1]["summaries"])) == (8, 1)
    with pytest.raises(NotFound):
        memory.conversation(ConversationPage(session="another"))
