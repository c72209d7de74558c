import csv
import io
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image

from mcp_server.plot import climate_plot
from memory import BadInput
from memory.views.climate import ClimateQuery
from tests.support.memory import MovedClock


def test_a_real_office_gives_its_extremes_and_its_two_gaps(open_memory, data, tmp_path):
    memory = open_memory()
    with (data / "climate" / "office.csv").open() as file, memory._database.write() as db:
        rows = [
            (datetime.fromisoformat(row["time"] + "Z").timestamp(), float(row["temperature_c"]), row["humidity_pct"])
            for row in csv.DictReader(file)
        ]
        db.executemany("INSERT INTO readings VALUES (NULL, ?, ?, ?, 0)", rows)
    history = memory.climate(ClimateQuery(since="2015-02-02", until="2015-02-18"))
    answer = history.to_json()
    warmest = max(rows, key=lambda row: row[1])
    assert answer["readings"] == len(rows)
    assert answer["temperature_c"]["highest"] == warmest[1]
    assert answer["temperature_c"]["highest_at"] == datetime.fromtimestamp(warmest[0], UTC).isoformat()
    assert [gap["from"][5:16] for gap in answer["gaps"]] == ["02-04T10:43", "02-10T09:33"]

    (tmp_path / "plot.png").write_bytes(plot := climate_plot(history))
    pixels = np.asarray(Image.open(io.BytesIO(plot)), int)[40:220]
    has_line = (pixels[..., 0] - pixels[..., 2] > 100).any(axis=0)
    assert np.count_nonzero(np.diff(has_line.astype(int)) == 1) == 3


@pytest.mark.parametrize("readings", [0, 1, 2])
def test_few_readings_are_no_error_and_zero_is_a_value(open_memory, readings):
    memory = open_memory(clock=MovedClock())
    for _ in range(readings):
        memory.readings.add(0.0, 50, simulated=True)
    history = memory.climate(ClimateQuery())
    assert (history.to_json()["temperature_c"] or {}).get("mean") == (0 if readings else None)
    assert climate_plot(history).startswith(b"\x89PNG")


def test_a_period_that_runs_backwards_is_refused(open_memory):
    with pytest.raises(BadInput, match="no earlier than it ends"):
        open_memory().climate(ClimateQuery(since="2026-03-02", until="2026-02-01"))
