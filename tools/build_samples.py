"""Writes sample_bundles/. Run it as `python -m tools.build_samples`."""

import json
from pathlib import Path

from tools.synthetic import ASA, CFS, CHOLECYSTECTOMY, HIP, HL7, KNEE, LOINC, MMSE, SNOMED, Case, coded, quantity

TARGET = Path(__file__).parents[1] / "sample_bundles"
NAMES = [
    "Alfa",
    "Bravo",
    "Charlie",
    "Delta",
    "Echo",
    "Foxtrot",
    "Golf",
    "Hotel",
    "India",
    "Juliett",
    "Kilo",
    "Lima",
    "Mike",
    "November",
    "Oscar",
    "Papa",
    "Quebec",
    "Romeo",
]


def regression(case):
    case.assessed(asa=3, cfs=4).diagnosis("N18.4", "Chronic kidney disease, stage 4").observe(MMSE, 26)
    case.operation(days=1, anaesthesia=280).observe(coded(LOINC, "9110-8"), quantity(400, "mL"), days=1)
    case.procedure(coded(SNOMED, "309812005", "Extubation of trachea"), days=1 - 25 / 1440, minutes=0)
    case.procedure(coded(SNOMED, "305351004", "Admission to intensive care unit"), days=0.95, minutes=0)
    case.observe(coded(LOINC, "751-8"), quantity(9.6, "10*9/L"), days=0.25)
    return case.observe(coded(LOINC, "731-0"), quantity(0.8, "10*9/L"), days=0.25)


# Each patient's id, age, what they show, and their record.
CASES = [
    ("heart-and-lung-disease", 78, "Comorbidity decides at the first step",
     lambda c: c.assessed(3, 3).diagnosis("I50.9", "Heart failure").diagnosis("J44.9", "COPD", days=900).order()),
    ("pre-frail", 74, "Pre-frail, at the last step of the tree", lambda c: c.assessed(2, 4).order()),
    ("fit-for-knee-surgery", 71, "Not flagged before knee surgery", lambda c: c.assessed(2, 2).order(KNEE)),
    ("missing-asa", 76, "The ASA class is missing, and matters", lambda c: c.assessed(None, 2).order()),
    ("missing-asa-but-frail", 83, "The ASA class is missing, and does not matter",
     lambda c: c.assessed(None, 6).order()),
    ("stale-frailty", 79, "The frailty score is too old",
     lambda c: c.assessed(2, None).observe(CFS, 2, days=500).order()),
    ("dementia", 84, "Dementia overrules the tree",
     lambda c: c.assessed(2, 3).diagnosis("G30.9", "Alzheimer's disease").order(HIP)),
    ("possible-cancer", 70, "A provisional diagnosis",
     lambda c: c.assessed(2, 2).diagnosis("C18.7", "Colon cancer", days=12, verified="provisional").order()),
    ("hip-fracture", 61, "A hip fracture, under 65",
     lambda c: c.assessed(2, 3).diagnosis("S72.001A", "Fracture of neck of right femur", days=1)
     .order(HIP, days=0.5, due_in=0.3, priority="urgent")),
    ("emergency", 69, "An emergency, charted as ASA 2E",
     lambda c: c.assessed(None, 2).observe(ASA, "2E", days=0.1).order(CHOLECYSTECTOMY, days=0.2, due_in=0.1)),
    ("long-anaesthesia", 70, "After a long anaesthesia",
     lambda c: c.assessed(2, 2).operation(KNEE, 2, anaesthesia=400)),
    ("uncertain-cut-off", 70, "Anaesthesia within an uncertain cut-off",
     lambda c: c.assessed(2, 2).operation(KNEE, 1, anaesthesia=310)),
    ("full-regression", 77, "Every cue of the regression is known", regression),
    ("cognitive-drop", 68, "The MMSE fell after surgery",
     lambda c: c.assessed(2, 2).observe(MMSE, 29).operation(KNEE, 3).observe(MMSE, 22, days=0.5)),
    ("second-operation", 72, "A second operation is planned",
     lambda c: c.assessed(3, 3).operation(KNEE, 4).order(days=1, due_in=1)),
    ("cancelled-case", 80, "The operation was cancelled",
     lambda c: c.assessed(3, 5).order(status="revoked")),
    ("earlier-delirium", 88, "An inpatient with earlier delirium",
     lambda c: c.assessed(None, None).diagnosis("F05", "Delirium", days=600, state="resolved").stay()),
    ("home-lorazepam", 81, "Takes lorazepam at home",
     lambda c: c.assessed(3, 5).operation(days=2).prescription("6470", "Lorazepam", days=300)),
]  # fmt: skip


def build():
    """Each file's name and text."""
    for number, (name, age, shows, fill) in enumerate(CASES):
        person = {
            "identifier": [{"system": "https://ehr.example.org/mrn", "value": f"TEST-{1001 + number}"}],
            "name": [{"family": "Synthetic", "given": [NAMES[number]]}],
            "gender": ("female", "male")[number % 2],
        }
        case = fill(Case(age, name, **person))
        meta = {
            "security": coded(HL7 + "v3-ActReason", "HTEST", "test health data")["coding"],
            "tag": coded("urn:delirium-cds:sample", name, shows)["coding"],
        }
        yield f"{name}.json", json.dumps(case.bundle(meta=meta, timestamp=case.ago()), indent=1) + "\n"


if __name__ == "__main__":
    for name, text in build():
        (TARGET / name).write_text(text, encoding="utf-8")
