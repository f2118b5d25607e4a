import json
from datetime import UTC, datetime, timedelta

from delirium_cds.store.schema import assessments
from tests.support.hospital import today
from tests.support.wards import in_bed, place, screen
from tools.synthetic import KNEE, SNOMED, coded


def this_month(run, hospital, *options):
    return run("monthly", "--site", hospital.folder, "--month", f"{datetime.now(UTC):%Y-%m}", "--json", *options).json


def test_patients_count_once_and_cards_by_their_last_feedback(run, stored_hospital, tmp_path):
    hospital = stored_hospital
    frail, fit = today(id="frail").assessed(3).order(), today(id="fit").assessed().order(KNEE)
    [card] = hospital.sign(frail, frail.draft())
    assert hospital.sign(fit, fit.draft()) == []
    hospital.view(today(id="frail").assessed(None, None).order())
    hospital.view(today(id="unknown").assessed(None, None).order())
    hospital.view(today(40, id="young"))
    reason = card["overrideReasons"][0]
    hospital.feedback(card, "accepted")
    hospital.feedback(card, overrideReason={"reason": reason, "userComment": "Mrs Example declined"})
    found = this_month(run, hospital, "--report", "r.html")
    assert found["patients"] == {"at_risk": 1, "undetermined": 1, "not_flagged": 1, "not_applicable": 1}
    assert (found["assessed"], found["signings"], found["cards_per_100_signings"]) == (4, 2, 50)
    assert found["cards"]["deliriumAtRisk"] == {"shown": 1, "overridden": 1}
    assert found["override_reasons"] == {reason["display"]: 1}
    assert found["cues"]["asa_class"] == {"asked": 3, "exact": 1}
    assert "Example" not in (tmp_path / "r.html").read_text()


def test_only_a_screen_that_was_seen_counts_as_on_time(run, stored_hospital, tmp_path):
    hospital = stored_hospital
    cases = {
        name: today(id=name).assessed().operation(days=days) for name, days in (("done", 1), ("late", 1), ("due", 0.02))
    }
    cases["done"].observe(coded(SNOMED, "1239211000000103"), 0, 0.05)
    (tmp_path / "drop").mkdir()
    for name, case in cases.items():
        in_bed(case, "4w").resources.append(place("4w"))
        (tmp_path / f"drop/{name}.json").write_text(json.dumps(case.bundle()))
    ward = {"id": "west", "name": "West", "location": "Location/4w"}
    hospital.configure(fhir={"folder": "drop"}, wards=[ward], screening={"instrument": "4at"})
    screen(hospital)
    assert this_month(run, hospital)["screening"] == {"on_time": 1, "overdue": 1, "not_known": 1}


def test_a_cue_that_stops_arriving_is_named_as_drift(run, hospital):
    for number in range(12):
        hospital.view(today(id=f"p{number}").assessed(3).order())
    with hospital.database.writing() as connection:
        earlier = {"id": None, "at": datetime.now(UTC) - timedelta(days=40)}
        copies = [dict(row) | earlier for row in connection.execute(assessments.select()).mappings()]
        connection.execute(assessments.insert(), copies)
        connection.execute(assessments.delete().where(assessments.c.at > earlier["at"]))
    for number in range(12):
        hospital.view(today(id=f"p{number}").assessed(None).order())
    drift = this_month(run, hospital)["drift"]
    assert [line.partition(":")[0] for line in drift] == ["Flagged", "Undetermined", "ASA class known"]
    assert drift[-1] == "ASA class known: 0%, against 100% in the months before."


def test_an_empty_month_is_a_warning_and_a_wrong_one_is_refused(run, hospital):
    hospital.restart()
    assert "No patient was assessed" in run("monthly", "--site", hospital.folder, "--report", "r.html").out
    assert "--month" in run("monthly", "--site", hospital.folder, "--month", "March", status=2).err
