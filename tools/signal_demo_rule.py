"""Fits the demo's rule to synthetic stays, by the commands that a site would use. It needs the extra `workbench`."""

import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from tools.signal_stays import finished_stays

TARGET = Path(__file__).parents[1] / "app/delirium_cds/demo/synthetic_stroke_unit.yaml"
STAYS, SEED = 500, 2025
CUES = 6
"""Fewer than the paper's 20, so that a page can show them all."""


def command(*arguments):
    subprocess.run([sys.executable, "-m", "delirium_cds", *map(str, arguments)], check=True)


def fit(folder):
    records, table, study = (folder / name for name in ("stays.ndjson", "synthetic-stays.csv", "study.yaml"))
    records.write_text("\n".join(json.dumps(r) for case in finished_stays(STAYS, SEED) for r in case.resources))
    recipe = yaml.safe_load((files("delirium_workbench.studies") / "recipes/kim_2025.yaml").read_text())
    recipe["steps"][-1]["keep"], recipe["models"] = CUES, {"logistic": recipe["models"]["logistic"]}
    study.write_text(yaml.safe_dump(recipe))
    command("cohort", records, "--at", "every_window", "--out", table)
    command(
        "compare", table, "--outcome", "delirium", "--study", study, "--trials", 2, "--rule-out", folder / TARGET.name
    )
    return (folder / TARGET.name).read_text(encoding="utf-8")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        text = fit(Path(scratch))
    TARGET.write_text(f"# Written by `python -m tools.signal_demo_rule`.\n{text}", encoding="utf-8")
