"""Kills runs at every node and at random moments, through each entrance and on both databases."""

import itertools
import random
import tempfile
from collections import Counter

from tests.crashes import ENTRANCES, Trial, moments_for, suffer
from tests.postgres import postgres_server
from tests.stage import Stage


def main():
    rng, total = random.Random(2027), Counter()
    with Stage() as stage, postgres_server() as postgres, tempfile.TemporaryDirectory() as home:
        for number, (entrance, url, _) in enumerate(itertools.product(ENTRANCES, (None, postgres), range(2))):
            trial = Trial(f"trial-{number}", entrance, url, home, dict(stage.desktop.env))
            counts = suffer(stage, trial, moments_for(rng, 5), rng)
            print(entrance, "postgres" if url else "sqlite", dict(counts), flush=True)
            total.update(counts)
    print("in all", dict(total))


if __name__ == "__main__":
    main()
