import random

import pytest

from tests.crashes import ENTRANCES, MOMENTS, Trial, moments_for, suffer
from tests.postgres import postgres_server


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as url:
        yield url


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
@pytest.mark.parametrize("entrance", ENTRANCES)
def test_no_kill_repeats_or_hides_an_action(stage, gui_graph_home, postgres, entrance, database):
    rng = random.Random(f"{entrance} {database}")
    url = postgres if database == "postgres" else None
    trial = Trial(f"{entrance}-{database}", entrance, url, str(gui_graph_home), dict(stage.desktop.env))
    counts = suffer(stage, trial, moments_for(rng, 0), rng)
    assert counts["kills"] == len(MOMENTS) and counts["actions"] >= 3 and counts["in doubt"] >= 2
    assert counts["repeats"] == counts["landed but not told"] == counts["told but not landed"] == 0
