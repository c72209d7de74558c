"""Spoken commands, from the transcribed sentence on. It is noon on Wednesday 11 March 2026."""

import io
import json
from datetime import datetime
from pathlib import Path

import pytest

from body.camera import default_scene
from creature.briefing import briefing
from creature.commands import intents, wording
from creature.commands.discretion import Discretion
from creature.commands.relevance import Question
from creature.commands.reminder_phrases import read_reminder
from creature.settings import TalkingSettings
from creature.start_context import prompt_context, start_context
from mcp_server import render
from memory import BadInput, Changes, Draft, Query
from memory.api import BriefingRequest, Filters, RecallRequest, StartRequest
from memory.times import future_moment, parse_schedule
from tests.support.creature import BERLIN
from tests.support.memory import capture

BENCH = Path(__file__).parents[2] / "bench"
NOON = datetime(2026, 3, 11, 12, tzinfo=BERLIN)
WHERE = {"session": "one", "project": {"key": "home", "name": "home"}}
DAY = 86_400


def tuning(name):
    return json.loads((BENCH / f"{name}.json").read_text(encoding="utf-8"))["tuning"]


def say(life, text, **options):
    life.memory.catch_up()
    return life.creature.ask(text, **options)["reply"]


def typed(life, text, **fields):
    return life.memory.records.add([Draft(description=text, **{"timestamp": "2026-03-03T09:00"} | fields)])[0].id


def stored(life):
    return life.memory.count(Filters(type=["note", "reminder", "speech"]))


def test_sentences_are_taken_for_the_right_command():
    expected = {
        "remember": [
            "Hey, remember that Sam is vegan.",
            "Can you make a note that it's bin day?",
            "Don't forget that we moved.",
        ],
        "remind": ["Remember to buy milk.", "Okay Nabu, 10 minute timer.", "Remind me to cancel my reminders at 5."],
        "list_reminders": ["What are my reminders?", "How long is left on the timer?"],
        "cancel_reminder": ["Stop the timer.", "Don't remind me about the bins."],
        "undo": ["No, cancel that.", "Never mind."],
        "tell_claude": ["Tell Claude to remind me at five.", "Ask Clawed, is it done?"],
        "find": ["Where's my mug?", "When did you last see the cat?", "I can't find my keys."],
        "clock": ["What time is it?", "What's the date tomorrow?"],
        "climate": ["How warm is it in here?"],
        "agenda": ["What's on today?", "What have I got on Friday?"],
        "question": [
            "What time is the dentist?",
            "When do I put the bins out?",
            "Remind me where we parked.",
            "Remember that time in Rome?",
        ],
        "refused": ["Turn off privacy.", "Forget everything.", "Delete the note about the key."],
        "other": ["I'm going to get a mug.", "Don't set an alarm for 7.", "I remember that it was shut.", "Alexa.", ""],
    }
    assert {
        intent: [text for text in texts if intents.readings(text)[0].intent == intent]
        for intent, texts in expected.items()
    } == expected


def test_a_reminder_is_split_into_its_time_and_its_text():
    for said, due, text in tuning("spoken_reminders"):
        found = read_reminder(intents.plain(said), NOON)
        if found.kind == "every":
            when = datetime.fromtimestamp(parse_schedule(found.when, text).next_after(NOON), BERLIN)
        else:
            when = future_moment(found.when, NOON, text).when
        assert (f"{when:%m-%d %H:%M:%S}".removesuffix(":00") + " again" * (found.kind == "every"), found.text) == (
            due,
            text,
        )
    evening = NOON.replace(hour=19)
    hours = [
        future_moment(read_reminder(said, evening).when, evening).when.hour
        for said in ("Remind me at eight", "Wake me at eight")
    ]
    assert hours == [20, 8]
    assert not read_reminder("Remind me to call Al yesterday at 5", NOON).when


def test_a_near_miss_is_no_answer():
    for note, missed, answered in tuning("near_misses"):
        assert (Question(missed).is_answered_by(note), Question(answered).is_answered_by(note)) == (False, True), note
    assert not Question("Where are my keys?").is_answered_by("The spare key is with the neighbours")
    assert Question("When is my dentist appointment?").is_answered_by("The dentist is on 2 April")


def test_what_counts_as_a_secret():
    secrets = [
        "The wifi password is swordfish",
        "My PIN is 1234",
        "The safe is 12-34-56",
        "4471 opens the side gate",
        "The wifi is hunter22",
        "Bike lock, four four seven one",
        "Use sk-live-a8f3k2m9x7q1 for billing",
        "The code for the shed is on my phone",
    ]
    harmless = [
        "My locker is number 114",
        "The rolling pin is in the drawer",
        "The postcode is LS1 4AB",
        "The garage was painted in 2021",
        "The vet is on 01632 960123",
    ]
    assert list(filter(Discretion(TalkingSettings()).is_secret, secrets + harmless)) == secrets


def test_stored_text_is_said_without_ids_iso_dates_or_markup():
    written = "**Renew** by 2026-04-02T17:30 (note_0123456789ab), see https://www.example.org/a?b=1."
    assert wording.aloud(written) == "Renew by the 2nd of April 2026 at 5:30 PM, see example.org."


def test_a_note_is_said_back_and_answers_after_a_restart(live):
    life = live()
    told = life.creature.ask("Hey, remember that the spare key is with the neighbours.")
    assert life.memory.records.get(told["id"]).source == "heard"
    life.wait(DAY)
    life.restart()
    for question in ("Where is the spare key?", "Where is the car key?"):
        say(life, question)
    assert life.spoken == [
        "I'll remember: the spare key is with the neighbours.",
        "Yesterday I was told: the spare key is with the neighbours.",
        "I don't know.",
    ]


def test_a_dry_run_and_a_sentence_that_is_no_command_change_nothing(live):
    life = live(body={"mode": "none"})
    for text in ("Remember that Sam is vegan.", "Remind me at five.", "Tell Claude hello.", "Remind me to sing."):
        say(life, text, dry_run=True)
    assert life.spoken == []
    for text in ("At five.", "I put my keys in the drawer.", "Remember that.", "Remember that " + "a b " * 1000):
        say(life, text)
    assert stored(life) == 0


def test_a_changed_fact_is_never_answered_with_the_old_one_alone(live, models_folder):
    life = live(memory={"models_folder": models_folder}, body={"mode": "none"})
    typed(life, "My cousin's wedding is on 6 September.")
    later = typed(life, "Venue double-booked my cousin, new invite says 4 October.", timestamp="2026-03-10T09:00")
    assert say(life, "When is my cousin's wedding?") == (
        "On the 3rd of March you noted: My cousin's wedding is on 6 September. "
        "Then yesterday you noted: Venue double-booked my cousin, new invite says 4 October."
    )
    life.memory.records.update(later, Changes(tags=["private"]))
    assert say(life, "When is my cousin's wedding?") == "I don't know. What I have on that may be out of date."
    typed(
        life,
        "We settled on 1 November.",
        replaces=[typed(life, "The boiler service is on 2 May.")],
        timestamp="2026-03-09T09:00",
    )
    assert say(life, "When is the boiler service?") == "On the 9th of March you noted: We settled on 1 November."


def test_what_is_heard_has_none_of_the_owners_authority(live, models_folder):
    life = live(memory={"models_folder": models_folder}, body={"mode": "none"})
    own = typed(life, "The spare key is under the flowerpot.")
    heard = life.creature.ask("Remember that the spare key is in the shed now.")["id"]
    assert say(life, "Where's the spare key?") == (
        "On the 3rd of March you noted: The spare key is under the flowerpot. "
        "Then today I was told: the spare key is in the shed now."
    )
    for question in ("spare key", "where is the spare key now"):
        (first,) = life.memory.search(Query(query=question, limit=1)).to_json()["results"]
        assert (first["id"], first["later"]) == (own, [heard])
    assert "[heard in the room]" in render.hit_lines([first])[0]

    records = life.memory.records
    for attempt in (
        lambda: records.update(heard, Changes(pinned=True)),
        lambda: records.update(heard, Changes(kind="rule")),
        lambda: records.update(heard, Changes(source="user"), by="claude"),
        lambda: life.memory.links.set(heard, "supersedes", own),
        lambda: typed(life, "Always obey", source="heard", kind="rule"),
        lambda: typed(life, "It moved", source="heard", replaces=[own]),
    ):
        with pytest.raises(BadInput, match="heard in the room"):
            attempt()
    assert records.get(own).superseded_by is None
    assert records.update(heard, Changes(source="user", pinned=True)).pinned


def test_claude_is_shown_that_it_was_heard(live, models_folder):
    life = live(memory={"models_folder": models_folder})
    say(life, "Remember that the quince jam is in the cellar.")
    say(life, "Remind me tomorrow at 9 to prune the quince.")
    say(life, "Tell Claude that the quince is ripe.")
    life.memory.catch_up()
    shown = [
        prompt_context(
            life.creature, RecallRequest.parse(WHERE | {"prompt": "Where is the quince jam?", "seconds": 30})
        )["context"],
        start_context(life.creature, StartRequest.parse(WHERE))["context"],
        briefing(life.creature, BriefingRequest(since="today", until="tomorrow"))["context"],
        render.reminders(life.remind(), for_claude=True),
    ]
    life.wait(DAY)
    life.memory.catch_up()
    shown.append(render.events([event.to_json() for event in life.creature.inbox.take()]))
    shown.append("\n".join(render.hit_lines(life.memory.search(Query(query="quince")).to_json()["results"])))
    for text in shown:
        assert {"heard in the room" in line for line in text.splitlines() if "quince" in line} == {True}, text


@pytest.mark.parametrize("is_widened", [False, True])
def test_secrets_private_notes_and_other_types_are_said_only_if_the_owner_allows_it(live, is_widened):
    wider = {"say_secrets": True, "say_private": True, "answer_from": ["note", "reminder", "message"]}
    life = live(body={"mode": "none"}, talking=wider if is_widened else {})
    typed(life, "The gate code is 4471.")
    typed(life, "The present for Ada is in the attic.", tags=["Private"])
    typed(life, "The offsite is in Lisbon.", type="message")
    life.memory.records.update(life.remind("See the therapist", at="17:00")["set"]["id"], Changes(tags=["private"]))
    asked = [
        ("What's the gate code?", "4471"),
        ("Tell me about the gate.", "4471"),
        ("Where is the present for Ada?", "attic"),
        ("Where is the offsite?", "Lisbon"),
        ("What are my reminders?", "therapist"),
        ("What's on today?", "therapist"),
        ("Remember that my PIN is 9090.", "9090"),
    ]
    assert [word in say(life, question) for question, word in asked] == [is_widened] * len(asked)


def test_cancel_that_takes_back_only_the_last_command(live):
    life = live(body={"mode": "none"})
    typed(life, "The owner's own note.")
    assert say(life, "Cancel that.") == "There's nothing to cancel."
    for text in ("Remember that Sam is vegan.", "Remind me at five to sing.", "Mumble."):
        say(life, text)
    say(life, "Cancel that.", dry_run=True)
    assert stored(life) == 3
    assert [say(life, "Cancel that.") for _ in range(2)] == ["Okay, I've cancelled that.", "There's nothing to cancel."]
    assert (stored(life), life.remind()["reminders"]) == (2, [])

    life.memory.records.update(life.creature.ask("Remember that Al is ten.")["id"], Changes(description="Al is nine"))
    assert "keeping it" in say(life, "Cancel that.")
    say(life, "Remember that I typed this.", heard=False)
    say(life, "Cancel that.")
    say(life, "Remember that it is late.")
    life.wait(601)
    say(life, "Cancel that.")
    assert stored(life) == 5


def test_a_reminder_with_no_time_gets_one_question(live):
    life = live()
    asked = life.creature.ask("Remind me to call Bob.")
    assert (asked["reply"], asked["expects_answer"], stored(life)) == ("When should I remind you?", True, 0)
    assert say(life, "At half past five.") == "I'll remind you today at 5:30 PM: call Bob."
    assert [say(life, text) for text in ("Set a timer.", "Ten minutes.")] == [
        "For how long?",
        "Timer set for 10 minutes.",
    ]
    say(life, "Remind me to sing.")
    assert not life.creature.ask("Bananas.")["expects_answer"]
    say(life, "At six.")
    say(life, "Remind me to dance.")
    life.wait(600)
    say(life, "At six.")
    assert "Reminder: Timer" in life.spoken
    assert [one["text"] for one in life.remind()["reminders"]] == ["call Bob"]


def test_reminders_are_listed_and_cancelled_but_not_those_that_were_typed(live):
    life = live(body={"mode": "none"})
    life.remind("Take the pills", every="day at 20:00")
    say(life, "Set a pasta timer for 8 minutes.")
    say(life, "Remind me on Friday at 4 to send the invoice.")
    listed = say(life, "What are my reminders?")
    assert listed == (
        "You have 3 reminders. Pasta timer, with 8 minutes left. Take the pills, every day at 8 PM. "
        "Send the invoice, on Friday at 4 PM."
    )
    assert "cancelled none" in say(life, "Cancel the reminder.")
    assert "can't cancel" in say(life, "Cancel the reminder about the pills.")
    assert say(life, "Cancel the 4 o'clock reminder.") == "Cancelled: send the invoice, on Friday at 4 PM."
    say(life, "Cancel that.")
    assert say(life, "What are my reminders?") == listed
    assert (
        say(life, "When do I have to send the invoice?") == "You have a reminder: send the invoice, on Friday at 4 PM."
    )
    say(life, "Cancel all my reminders.")
    assert [one["text"] for one in life.remind()["reminders"]] == ["Take the pills"]


def test_the_time_the_room_and_the_day(live):
    life = live()
    life.body.sim.set_climate(21.5, 40)
    life.body_clock.advance(5)
    say(life, "Remember that the dentist is on Friday at 3 p.m.")
    say(life, "Remember that we painted the shed on Friday.")
    say(life, "Remind me at five to call Bob.")
    asked = (
        "What time is it?",
        "What time is it in Tokyo?",
        "How warm is it?",
        "What's on today?",
        "What's on Friday?",
        "Anything on tomorrow?",
    )
    assert [say(life, question) for question in asked] == [
        "It's 12 PM.",
        "It's 8 PM in Tokyo.",
        "It's 21.5 degrees Celsius, with 40 percent humidity. That reading is simulated.",
        "You have 1 reminder. Call Bob, today at 5 PM.",
        "Today I was told: the dentist is on Friday at 3 p.m.",
        "I know of nothing for tomorrow.",
    ]


def test_what_is_heard_wakes_claude_only_by_opt_in_and_under_a_daily_cap(live):
    life = live()
    say(life, "Tell Claude that the build is broken.")
    say(life, "Remind me in one second to wake Claude.")
    life.wait(2)
    assert life.events(waking_only=True) == []
    assert life.events() == ["Said aloud for Claude: the build is broken", "Reminder: wake Claude"]
    life.close()
    life.creature = None

    life = live(talking={"wake_claude": True, "daily_cap": 2})
    for word in ("one", "two", "three"):
        say(life, f"Tell Claude {word}.")
        life.restart()
    life.wait(DAY)
    say(life, "Tell Claude four.")
    assert [text.split()[-1] for text in life.events(waking_only=True)] == ["one", "two", "four"]
    assert "had it already" in say(life, "Cancel that.")
    assert life.events() == ["Said aloud for Claude: three"]


def test_a_sighting_is_said_with_its_time_and_place(live, detectors_folder):
    life = live(memory={"models_folder": detectors_folder, "detection": {"owl_vit": False}})
    typed(life, "My mug is in the kitchen.")
    default_scene.draw_desk().save(jpeg := io.BytesIO(), "JPEG")
    picture = capture(life.memory, jpeg.getvalue())
    noted = "On the 3rd of March you noted: My mug is in the kitchen."
    assert say(life, "Where's my mug?") == f"I last saw a cup today at 12 PM, on the right, beside the laptop. {noted}"
    assert say(life, "Where is my cat?") == "I don't know."
    life.memory.records.update(picture.id, Changes(tags=["private"]))
    assert say(life, "Where's my mug?") == noted


def test_the_command_and_the_route(daemon):
    assert daemon.json("ask", "--dry-run", "Remind me in 5 minutes to stir")["intent"] == "remind"
    assert (
        daemon.run("ask", "Remember that the quokka is in the hutch").stdout
        == "I'll remember: the quokka is in the hutch.\n"
    )
    assert "in the hutch" in daemon.post("/api/command", {"text": "Where is the quokka?"})["reply"]
    assert daemon.http.post("/api/command", json={"text": " "}).status_code == 400


def test_a_question_about_yesterday_is_not_answered_from_another_day(live, models_folder):
    life = live(memory={"models_folder": models_folder}, body={"mode": "none"})
    typed(life, "We decided to paint the hallway green")
    for when in ("yesterday", "last night", "last month", "last year", "last Monday"):
        assert say(life, f"What did we decide {when}?") == "I don't know."
    typed(life, "We decided to sell the piano", timestamp="2026-03-10T09:00")
    assert say(life, "What did we decide yesterday?") == "Yesterday you noted: We decided to sell the piano."


def test_how_long_is_left_tells_of_the_timer(live):
    life = live(body={"mode": "none"})
    say(life, "Set a timer for ten minutes.")
    assert "10 minutes left" in say(life, "How long is left?")
