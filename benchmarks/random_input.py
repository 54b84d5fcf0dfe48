"""Feeds the dashboard random keys, clicks, pastes and resizes, and prints the seeds that it does not survive.

    uv run benchmarks/random_input.py [--runs 100] [--seconds 30] [--at-once 3] [--first-seed 0]

Each run has the test driver and a scratch folder, outside which it can write nothing.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.random_input import random_run


def survives(seconds: float, seed: int) -> bool:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        trouble = random_run(seed, seconds, Path(folder))
    print(f"Seed {seed}: {trouble or 'survived'}", flush=True)
    return not trouble


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--at-once", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    with ThreadPoolExecutor(arguments.at_once) as pool:
        outcomes = list(pool.map(partial(survives, arguments.seconds), seeds))
    failed = [seed for seed, survived in zip(seeds, outcomes, strict=True) if not survived]
    print(f"{len(seeds) - len(failed)} of {len(seeds)} runs survived. Failing seeds: {failed or 'none'}")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
