"""Starting up, and each command on small input."""

from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks.populations import AT, write_population
from benchmarks.timing import print_runs, typical
from tests.support.programs import ROOT


class NewTable:
    """Another name each time that it is spelt out, as no command overwrites a file."""

    def __init__(self, folder):
        self._folder = folder

    def __str__(self):
        return f"{self._folder}/{uuid4()}.csv"


def main():
    with TemporaryDirectory() as folder:
        few = write_population(Path(folder, "few"), 100)
        commands = {
            "--help": ["--help"],
            "assess, 1 patient": ["assess", ROOT / "sample_bundles/full-regression.json"],
            "assess, 100": ["assess", few, *AT],
            "coverage, 100": ["coverage", few, *AT],
            "cohort, 100": ["cohort", few, *AT, "--out", NewTable(folder)],
        }
        print_runs("Command", typical(commands, 5))
