from contextlib import closing

import pytest

from body import Body, BodySettings, ClimateReading
from creature import Creature
from creature.climate_log import ClimateLog
from memory import StorageFull
from tests.support.memory import MovedClock, hits


def reading(temperature_c, humidity_pct):
    return ClimateReading(temperature_c=temperature_c, humidity_pct=humidity_pct, age_seconds=0, simulated=True)


def test_every_reading_is_kept_and_only_a_notable_change_is_a_record(open_memory):
    memory = open_memory(clock=MovedClock())
    diary = ClimateLog(memory)
    for degrees in (20.0, 20.9, 19.2, 21.0, 21.6, 20.9):
        diary.add(reading(degrees, 40))
    ClimateLog(memory).add(reading(21.0, 30))
    assert len(memory.readings.between(0, 1e12)) == 7
    assert [hit.record.description for hit in hits(memory)] == [
        "The room got drier: temperature 21.0 °C (was 21.6), humidity 30% (was 40)",
        "The room got warmer: temperature 21.6 °C (was 20.0), humidity 40% (was 40)",
    ]


def test_on_a_full_disk_the_body_still_acts_and_says_what_was_not_kept(open_memory):
    memory = open_memory(storage={"min_free_mb": 10**9})
    with closing(Body(BodySettings(mode="sim"))) as body:
        creature = Creature(body, memory)
        body.start()
        result = creature.set_mood("calm", None, None)
        assert (result["id"], body.state().mood) == (None, "calm")
        assert "nearly full" in result["warnings"][0]
        with pytest.raises(StorageFull):
            creature.look()
        assert "nearly full" in creature.status()["problems"][0]
