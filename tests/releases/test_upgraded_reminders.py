"""Reminders that the last release set keep their times, and those whose words now mean something else are flagged."""

from datetime import datetime

# What was asked, what the release made of it, and whether that is in doubt.
SCHEDULES = [
    ("weekdays at 9", "every weekday at 09:00", False),
    ("2 hours", "every 2 hours", False),
    ("week on Monday at 6 pm", "every Monday at 18:00", False),
    ("Tuesday at 3", "every Tuesday at 03:00", True),
    ("night at 12", "every day at 12:00", True),
    ("morning and evening", "every day at 19:00", True),
    ("month on the 1st and 15th", "every month on the 15th at 09:00", True),
    ("Monday at 9 and Friday at 17", "every Monday and Friday at 09:00 and 17:00", True),
]


def test_standing_reminders_keep_their_times_and_doubtful_ones_are_flagged(
    released, make_daemon, models_folder, tmp_path
):
    old = released.daemon(tmp_path / "home", models_folder, "--body", "none").start()
    try:
        for rule, _, _ in SCHEDULES:
            old.post("/api/reminders", {"text": rule, "every": rule})
        for rule in ("1 January 2099 at 3", "1 January 2099 at 3am"):
            before = old.post("/api/reminders", {"text": rule, "at": rule})["reminders"]
    finally:
        old.stop()
    new = make_daemon("--body", "none").start()
    after = {one["text"]: one for one in new.get("/api/reminders")["reminders"]}
    assert {one["text"]: one["due"] for one in before} == {text: one["due"] for text, one in after.items()}
    assert [
        (rule, after[rule]["when"].partition(", next")[0], after[rule]["doubtful"]) for rule, _, _ in SCHEDULES
    ] == SCHEDULES
    assert [after[f"1 January 2099 at {hour}"]["doubtful"] for hour in ("3", "3am")] == [True, False]
    assert "now means every Tuesday at 15:00" in new.run("remind").stdout
    made = new.post("/api/reminders", {"text": "New", "every": "Tuesday at 3"})["set"]
    assert (datetime.fromisoformat(made["due"]).hour, made["doubtful"]) == (15, False)
