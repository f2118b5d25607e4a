"""Growing a fast-and-frugal tree, and running each study's recipe in full, on synthetic tables."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.timing import milliseconds, print_table
from delirium_workbench.frugal.classifier import FastFrugalTreeClassifier
from tests.workbench.tables import synthetic_table


def small_table():
    """That of the reference folder if there is one, as R was timed on it. Ours has the same shape."""
    path = Path(os.environ.get("DELIRIUM_CDS_REFERENCE", ""), "data/fftrees/data/synthetic_394x25.csv")
    return pd.read_csv(path).rename(columns={"outcome": "delirium"}) if path.exists() else synthetic_table(394, 25)


def seconds_to_compare(frame, study):
    """On the clock, and of CPU. Only a lone process is sure to have all its CPU time counted."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(table := Path(folder, "synthetic.csv"), index=False)
        command = ["compare", table, "--outcome", "delirium", "--study", study, "--workers", "1", "--json"]
        started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, "-m", "delirium_cds", *command], check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    small = small_table()
    cues, outcome = small.drop(columns="delirium")[:197], small["delirium"][:197]
    trees = {"ifan, 5 levels": FastFrugalTreeClassifier("ifan", 5), "dfan, 4 levels": FastFrugalTreeClassifier("dfan")}
    fits = {name: lambda tree=tree: tree.fit(cues, outcome) for name, tree in trees.items()}
    print_table(["One fit to a data frame of 197 x 25", "ms"], milliseconds(fits, 300).items())
    large = synthetic_table(5000, 25, missing=0.05)
    runs = {"heinrich_2022": small, "hu_2022": large, "racine_2021": large, "mufti_2019": large}
    rows = [[study, len(frame), *seconds_to_compare(frame, study)] for study, frame in runs.items()]
    print()
    print_table(["Recipe, on one core", "Rows", "Seconds", "CPU seconds"], rows)
