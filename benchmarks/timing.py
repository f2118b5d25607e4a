"""Timing several things in turn, so that a busy machine slows them all alike."""

import gc
from statistics import median
from time import perf_counter


def milliseconds(jobs, rounds):
    """The median time of each job, after one round to warm up."""
    times = {name: [] for name in jobs}
    gc.collect()
    gc.freeze()  # or whichever job allocates most would pay for scanning the benchmark's own data
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            started = perf_counter()
            job()
            times[name].append(1000 * (perf_counter() - started))
    return {name: median(taken[1:]) for name, taken in times.items()}


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
