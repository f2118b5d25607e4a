"""Signed, audited calls to `serve` over HTTP, beside Flask with fhir.resources under the same server (ms a call)."""

import json
import subprocess
import sys
from collections import Counter
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import requests

from benchmarks.records import request_bytes, synthea_cases
from benchmarks.timing import milliseconds, print_table
from tests.support.hospital import Hospital, token
from tests.support.programs import ROOT, free_port, running, serving, wait_until

VIEW, FEEDBACK = "/cds-services/delirium-patient-view", "/cds-services/delirium-order-sign/feedback"
PATIENTS = 8


@contextmanager
def our_server():
    with TemporaryDirectory(dir=".") as folder:  # on the real disk, which /tmp may not be
        Hospital(Path(folder))
        with serving("serve", "--site", folder, stderr=subprocess.DEVNULL) as server:
            yield server


@contextmanager
def their_server():
    with running([sys.executable, "-m", "benchmarks.flask_peer", port := free_port()], cwd=ROOT) as server:
        server.url = f"http://127.0.0.1:{port}"
        wait_until(lambda: requests.get(server.url, timeout=30).status_code)
        yield server


@cache
def workers(server):
    parent = psutil.Process(server.pid)
    return wait_until(lambda: len(found := parent.children()) == 2 and found)


def cpu_seconds(server):
    return sum(sum(worker.cpu_times()[:2]) for worker in workers(server))


def connect(server):
    return closing(HTTPConnection(server.url.removeprefix("http://"), timeout=30))


def send(connection, path, body, bearer):
    headers = {"Authorization": f"Bearer {bearer}", "Content-Type": "application/json"}
    connection.request("POST" if body else "GET", path, body, headers)
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200:
        raise OSError(f"HTTP {response.status}")
    return answer


def sending(connection, path, rounds):
    """A job that sends the next round's bodies, with tokens that were signed beforehand."""
    signed = iter([[(body, token(path)) for body in bodies] for bodies in rounds])
    return lambda: [send(connection, path, *call) for call in next(signed)]


def _ordering(case, hook):
    """Lorazepam for someone at risk, which gives a card."""
    return request_bytes(case, hook, [case.prescription("6470", "Lorazepam").draft()])


def _hooks(ours, theirs, size, patients, rounds):
    """A row by the caller's clock, and one by the server's CPU, which other work on the machine disturbs less."""
    cases = [case.diagnosis("G30.9") for case in synthea_cases(size - 1, patients, datetime.now(UTC))]
    views = [request_bytes(case) for case in cases]
    jobs, spent = {}, Counter()

    def add(name, server, connection, path, bodies):
        sending(connection, path, [bodies[:1]])()  # the first call compiles templates and models
        send_all = sending(connection, path, [bodies] * (rounds + 1))

        def job():
            before = cpu_seconds(server)
            send_all()
            spent[name] += 1000 * (cpu_seconds(server) - before) / (rounds + 1)

        jobs[name] = job

    add("view", *ours, VIEW, views)
    for hook in ("order-select", "order-sign"):
        add(hook, *ours, f"/cds-services/delirium-{hook}", [_ordering(case, hook) for case in cases])
    add("flask", *theirs, VIEW, views)
    for clock, times in (("waited", milliseconds(jobs, rounds)), ("CPU", spent)):
        yield [size, clock, *(time / patients for time in times.values()), f"{times['flask'] / times['view']:.1f}"]


def _others(ours, rounds=9):
    body = _ordering(next(synthea_cases(50, 1, datetime.now(UTC))).diagnosis("G30.9"), "order-sign")

    def feedback(count):
        answers = sending(ours, "/cds-services/delirium-order-sign", [[body] * count])()
        item = {"outcome": "accepted", "outcomeTimestamp": datetime.now(UTC).isoformat()}
        return json.dumps({"feedback": [item | {"card": json.loads(a)["cards"][0]["uuid"]} for a in answers]}).encode()

    jobs = {"Discovery": sending(ours, "/cds-services", [[None]] * (rounds + 1))}
    for count in (1, 50):
        jobs[f"Feedback on {count}"] = sending(ours, FEEDBACK, [[feedback(count)] for _ in range(rounds + 1)])
    return milliseconds(jobs, rounds).items()


def main():
    with our_server() as server, their_server() as peer, connect(server) as ours, connect(peer) as theirs:
        sizes = ((50, PATIENTS, 15), (500, PATIENTS, 5), (5000, 1, 3))
        rows = [row for size in sizes for row in _hooks((server, ours), (peer, theirs), *size)]
        print_table(["Resources", "", "patient-view", "order-select", "order-sign", "Flask", "Flask / view"], rows)
        print()
        print_table(["Other calls", "ms"], _others(ours))
