def test_a_note_is_told_and_the_answer_is_spoken(live):
    life = live()
    (note,) = life.creature.ask("Hey, remember that the spare key is with the neighbours.")["sources"]
    assert life.memory.records.get(note).source == "heard"
    life.restart()
    life.memory.catch_up()
    assert life.creature.ask("Where is the spare key?")["intent"] == "find"
    assert "neighbours" in life.spoken[-1]
