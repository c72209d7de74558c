def test_a_note_is_told_and_the_answer_is_spoken_until_it_is_forgotten(live):
    life = live()
    (note,) = life.creature.ask("Hey, remember that the spare key is with the neighbours.")["sources"]
    assert life.memory.records.get(note).source == "heard"
    life.restart()
    life.memory.catch_up()
    assert life.creature.ask("Where is the spare key?")["intent"] == "find"
    life.wait(10, step=1)
    assert "neighbours" in life.body.state().last_spoken
    life.memory.forget([note])
    assert life.body.state().last_spoken is None
