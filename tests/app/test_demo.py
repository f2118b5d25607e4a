import json
import subprocess
from datetime import timedelta

import pytest
from fhir.resources.R4B.bundle import Bundle

from delirium_cds.demo.samples import read_samples
from tests.support.programs import serving
from tests.support.records import assessment_of
from tools import build_samples
from tools.synthetic import NOW, Case

NOT_AT_RISK = {
    **dict.fromkeys(["missing-asa", "stale-frailty", "possible-cancer", "uncertain-cut-off"], "undetermined"),
    **dict.fromkeys(["fit-for-knee-surgery", "cognitive-drop"], "not_flagged"),
    "cancelled-case": "not_applicable",
}


def test_the_samples_are_current_and_valid():
    for name, text in build_samples.build():
        assert (build_samples.TARGET / name).read_text(encoding="utf-8") == text, "run `make generated`"
        Bundle.model_validate(json.loads(text))


@pytest.mark.parametrize("days", [0, 297.4, 5 * 365.25, 30 * 365.25])
def test_each_sample_shows_its_case_however_much_later(days):
    for name, sample in read_samples().items():
        case = Case(now=NOW + timedelta(days=days))
        case.resources = sample.resources(case.now)
        assert assessment_of(case).status == NOT_AT_RISK.get(name, "at_risk"), name


def test_picking_a_patient_and_a_hook_shows_the_cards(browser):
    with serving("demo", stdout=subprocess.DEVNULL) as demo, browser.new_page() as page:
        page.goto(f"{demo.url}/ehr")
        page.get_by_role("link", name="Dementia overrules the tree").click()
        assert "cognitive impairment" in page.locator(".card h2").first.inner_text()
        page.get_by_role("link", name="Sign an order").click()
        page.get_by_role("link", name="Lorazepam", exact=True).click()
        assert "avoid lorazepam" in page.locator(".card h2").inner_text()
        page.get_by_role("button", name="Override").click()
        page.get_by_role("status").wait_for()
        assert page.locator(".card").count() == 0
