"""Hook requests of a chosen size, from the public Synthea records in the reference folder."""

import gzip
import json
import os
import random
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path

from tests.support.hospital import request_for
from tools.synthetic import Case

READ = {"Condition", "Observation", "Procedure", "Encounter"}
AS_OF = datetime(2021, 4, 1, tzinfo=UTC)  # the records end in March 2021


def synthea_cases(size, count, now=AS_OF):
    """Patients drawn at random, each made 72, alive and the day after a colectomy, so that every rule runs."""
    if "DELIRIUM_CDS_REFERENCE" not in os.environ:
        raise SystemExit("The benchmarks need the reference folder, named by DELIRIUM_CDS_REFERENCE.")
    chance = random.Random(size)
    paths = sorted(Path(os.environ["DELIRIUM_CDS_REFERENCE"], "data/synthea-bundles").glob("*.json.gz"))
    for path in chance.sample(paths, count):
        entries = json.loads(gzip.decompress(path.read_bytes()))["entry"]
        own = [entry["resource"] for entry in entries if entry["resource"]["resourceType"] in READ]
        chance.shuffle(own)
        case = Case(now=now).assessed().operation()
        for number, resource in enumerate(islice(cycle(own), size - len(case.resources))):
            case.resources.append(resource | {"id": f"r{number}", "subject": {"reference": "Patient/p1"}})
        yield case


def request_bytes(case):
    return json.dumps(request_for(case), separators=(",", ":")).encode()
