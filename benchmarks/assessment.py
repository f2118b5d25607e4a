"""From a request's bytes to an assessment, beside merely parsing them (ms a request)."""

import json

from fhir.resources.R4B import get_fhir_model_class

from benchmarks.records import AS_OF, request_bytes, synthea_cases
from benchmarks.timing import milliseconds, print_table
from delirium_cds.site import load_site
from delirium_fhir.assessment import assess
from delirium_fhir.searches import searches
from delirium_hooks.messages import Call, read
from delirium_hooks.prefetch import read_record

PATIENTS = 8
SETUP = load_site(None).setup
SEARCHES = searches(SETUP)


def ours(body):
    return assess(read_record(read(body, Call), [], SEARCHES, None, 0), AS_OF, SETUP)


def with_fhir_resources(body):
    return [get_fhir_model_class(r["resourceType"]).model_validate(r) for r in json.loads(body)["prefetch"].values()]


def main():
    rows = []
    for size, rounds in ((50, 20), (500, 7), (5000, 1)):
        bodies = [request_bytes(case) for case in synthea_cases(size, PATIENTS)]
        assert all(ours(body).verdict.results["heinrich_postop"].eligible for body in bodies)
        jobs = {
            job: lambda job=job, bodies=bodies: [bool(job(b)) for b in bodies]
            for job in (ours, json.loads, with_fhir_resources)
        }
        we, loads, models = (time / PATIENTS for time in milliseconds(jobs, rounds).values())
        rows.append([size, we, loads, models, f"{models / we:.0f}x faster", f"{we / loads:.2f} of its time"])
    print_table(
        ["Resources", "delirium-cds", "json.loads", "fhir.resources", "Against fhir.resources", "Against json.loads"],
        rows,
    )
