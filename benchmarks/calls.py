"""Signed, audited calls to `serve` over HTTP, beside Flask with fhir.resources under the same server (ms a call)."""

import json
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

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
        with serving("serve", "--site", folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            yield server


@contextmanager
def their_server():
    with running([sys.executable, "-m", "benchmarks.flask_peer", port := free_port()], cwd=ROOT) as server:
        server.url = f"http://127.0.0.1:{port}"
        wait_until(lambda: requests.get(server.url, timeout=30).status_code)
        yield server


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


def _hooks(ours, theirs, size, rounds):
    cases = [case.diagnosis("G30.9") for case in synthea_cases(size - 1, PATIENTS, datetime.now(UTC))]
    views = [[request_bytes(case) for case in cases]] * (rounds + 1)
    jobs = {"view": sending(ours, VIEW, views)}
    for hook in ("order-select", "order-sign"):
        bodies = [_ordering(case, hook) for case in cases]
        jobs[hook] = sending(ours, f"/cds-services/delirium-{hook}", [bodies] * (rounds + 1))
    times = milliseconds(jobs | {"flask": sending(theirs, VIEW, views)}, rounds)
    return [size, *(time / PATIENTS for time in times.values()), f"{times['flask'] / times['view']:.1f}"]


def _others(ours, rounds=20):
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
        rows = [_hooks(ours, theirs, size, rounds) for size, rounds in ((50, 21), (500, 9), (5000, 1))]
        print_table(["Resources", "patient-view", "order-select", "order-sign", "Flask", "Flask / patient-view"], rows)
        print()
        print_table(["Other calls", "ms"], _others(ours))
