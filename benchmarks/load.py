"""32 callers at once for 60 s, each sending its next signed call of 500 resources as soon as it has an answer."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from http.client import HTTPException
from itertools import cycle
from statistics import quantiles

from benchmarks.calls import PATIENTS, VIEW, connect, cpu_seconds, our_server, send, workers
from benchmarks.records import request_bytes, synthea_cases
from benchmarks.timing import megabytes, print_table
from tests.support.hospital import token

CALLERS, SECONDS, STEPS = 32, 60, 6


def _calling(server, bodies, until):
    """The milliseconds of each call, or None for one that failed."""
    times, bodies = [], cycle(bodies)
    with connect(server) as connection:
        while time.monotonic() < until:
            bearer, started = token(VIEW), time.perf_counter()
            try:
                send(connection, VIEW, next(bodies), bearer)
                times.append(1000 * (time.perf_counter() - started))
            except (OSError, HTTPException):
                times.append(None)
                connection.close()
    return times


def main():
    bodies = [request_bytes(case) for case in synthea_cases(500, PATIENTS, datetime.now(UTC))]
    with our_server() as server, ThreadPoolExecutor(CALLERS) as pool:
        idle, before = max(megabytes([worker]) for worker in workers(server)), cpu_seconds(server)
        callers = [pool.submit(_calling, server, bodies, time.monotonic() + SECONDS) for _ in range(CALLERS)]
        sizes = [idle]
        for _ in range(STEPS):
            time.sleep(SECONDS / STEPS)
            sizes.append(max(megabytes([worker]) for worker in workers(server)))
        times = [taken for caller in callers for taken in caller.result()]
        cpu = cpu_seconds(server) - before
    cuts = quantiles(filter(None, times), n=100)
    row = [len(times) // SECONDS, times.count(None), cuts[49], cuts[98], 1000 * cpu / len(times), cpu / SECONDS]
    print_table(["Calls a second", "Errors", "Median ms", "p99 ms", "Server's CPU ms a call", "Cores it got"], [row])
    print(f"\nThe larger worker's MB, at the start and every {SECONDS // STEPS} s: {sizes}")
