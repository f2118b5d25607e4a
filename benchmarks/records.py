"""Records of a chosen size, from the public Synthea and MIMIC-IV demo records in the reference folder."""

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


def _data(name):
    if "DELIRIUM_CDS_REFERENCE" not in os.environ:
        raise SystemExit("The benchmarks need the reference folder, named by DELIRIUM_CDS_REFERENCE.")
    return Path(os.environ["DELIRIUM_CDS_REFERENCE"], "data", name)


def _filled(case, resources, size):
    for number, resource in enumerate(islice(cycle(resources), size - len(case.resources))):
        case.resources.append(resource | {"id": f"p1-r{number}", "subject": {"reference": "Patient/p1"}})
    return case


def synthea_cases(size, count, now=AS_OF):
    """Patients drawn at random, each made 72, alive and the day after a colectomy, so that every rule runs."""
    chance = random.Random(size)
    for path in chance.sample(sorted(_data("synthea-bundles").glob("*.json.gz")), count):
        entries = json.loads(gzip.decompress(path.read_bytes()))["entry"]
        own = [entry["resource"] for entry in entries if entry["resource"]["resourceType"] in READ]
        chance.shuffle(own)
        yield _filled(Case(now=now).assessed().operation(), own, size)


def icu_stay(size):
    """MIMIC's vital signs, one a minute up to now."""
    case = Case(now=AS_OF).assessed(3, 4).stay(days=4).operation(days=3.5)
    with gzip.open(_data("mimic-iv-demo-fhir/MimicObservationVitalSignsED.ndjson.gz")) as lines:
        vitals = [json.loads(line) | {"effectiveDateTime": case.ago(minutes=n)} for n, line in enumerate(lines)]
    return _filled(case, vitals, size)


def request_bytes(case, *hook_and_drafts):
    return json.dumps(request_for(case, *hook_and_drafts), separators=(",", ":")).encode()
