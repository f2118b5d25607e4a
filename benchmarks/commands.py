"""Starting up, and each command on small input."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.populations import AT, write_population
from benchmarks.timing import print_runs, run, typical
from tests.support.programs import ROOT


def main():
    with TemporaryDirectory() as folder:
        few = write_population(Path(folder, "few"), 100)
        commands = {
            "--help": ["--help"],
            "assess, 1 patient": ["assess", ROOT / "sample_bundles/full-regression.json"],
            "assess, 100": ["assess", few, *AT],
            "coverage, 100": ["coverage", few, *AT],
        }
        runs = typical(commands, 5) | {"cohort, 100": run("cohort", few, *AT, "--out", Path(folder, "cohort.csv"))}
    print_runs("Command", runs)
