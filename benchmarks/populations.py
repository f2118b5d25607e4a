"""NDJSON of 10,000 and 100,000 patients with 20 resources each, no two of a patient's near each other."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.records import AS_OF, synthea_cases
from benchmarks.timing import print_runs, print_table, run, typical

AT = ["--as-of", AS_OF.isoformat()]
RESOURCES, KINDS = 20, 50


def write_population(folder, patients):
    """Copies of a few patients under new ids: everyone's first resource, then everyone's second, and so on."""
    folder.mkdir()
    cases = list(synthea_cases(RESOURCES, KINDS))
    for position in range(RESOURCES):
        lines = [json.dumps(case.resources[position], separators=(",", ":")) + "\n" for case in cases]
        with (folder / f"{position}.ndjson").open("w") as file:
            file.writelines(lines[n % KINDS].replace('"p1', f'"p{n}').replace("/p1", f"/p{n}") for n in range(patients))
    return folder


def main():
    with TemporaryDirectory() as folder:
        small, large = (write_population(Path(folder, str(count)), count) for count in (10_000, 100_000))
        assess = ["assess", *AT, "--json", "--workers"]
        commands = {
            "assess, 10,000, 1 worker": [*assess, 1, small],
            "assess, 10,000, 2 workers": [*assess, 2, small],
            "coverage, 10,000": ["coverage", *AT, "--json", small],
        }
        runs = typical(commands, 3)
        runs["assess, 100,000, 2 workers"] = run(*assess, 2, large)
        one, two, coverage, many = runs.values()
        assert (one.lines, two.lines, many.lines) == (10_000, 10_000, 100_000)
        runs["cohort, 10,000"] = run("cohort", small, *AT, "--out", Path(folder, "cohort.csv"))
        print_runs(f"Patients, of {sum(f.stat().st_size for f in small.iterdir()) // 10**7} kB each", runs)
    ratios = {
        "100,000 / 10,000, time": many.seconds / two.seconds,
        "100,000 / 10,000, memory": many.megabytes / two.megabytes,
        "2 workers / 1, throughput": one.seconds / two.seconds,
        "coverage / assess, time": coverage.seconds / two.seconds,
    }
    print()
    print_table(["Ratio", "Times"], ratios.items())
