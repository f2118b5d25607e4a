"""Compares our Charlson index with pycomorb's on the MIMIC-IV demo. `make verify` runs it, as pycomorb is large.

python tools/compare_charlson.py PATH_TO_DELIRIUM_CDS MIMIC_FOLDER
"""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import polars
from pycomorb import comorbidity

command, folder = sys.argv[1], Path(sys.argv[2])
site = Path(__file__).parents[1] / "examples/mimic-iv-demo"
arguments = ["assess", folder, "--site", site, "--as-of", "2250-01-01", "--cue", "charlson_index", "--json"]
lines = subprocess.run([command, *arguments], stdout=subprocess.PIPE, check=True).stdout.splitlines()
ours = {line["patient"]: line["cues"]["charlson_index"]["range"][0] for line in map(json.loads, lines)}

rows = []
for path in folder.glob("MimicCondition*.ndjson.gz"):
    for condition in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        coding, patient = condition["code"]["coding"][0], condition["subject"]["reference"].removeprefix("Patient/")
        # An age of 20 earns no age points.
        version = "ICD-9" if coding["system"].endswith("icd9") else "ICD-10"
        rows.append({"id": patient, "code": coding["code"], "age": 20, "version": version})
scores = comorbidity(
    "charlson", polars.DataFrame(rows), icd_version="icd9_10", icd_version_col="version", implementation="quan"
)
theirs = dict(scores.select("id", "Charlson Age-Comorbidity Score").iter_rows())

different = {
    patient: (index, theirs.get(patient, 0)) for patient, index in ours.items() if index != theirs.get(patient, 0)
}
print(f"{len(ours) - len(different)} of {len(ours)} patients agree with pycomorb.", different or "")
sys.exit(bool(different) or not ours)
