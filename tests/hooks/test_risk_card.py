import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from tests.support.hospital import request_for, today, topics
from tools.build_samples import regression
from tools.synthetic import CATARACT, KNEE, MMSE, SNOMED, coded


def labels(card):
    return [suggestion["label"] for suggestion in card.get("suggestions", ())]


def order_from(suggestion):
    return suggestion["actions"][0]["resource"]


def test_the_card_gives_the_path_with_values_dates_and_bases(hospital):
    case = today().assessed(3).diagnosis("J44.9", "COPD", recordedDate="2020-05-17").order()
    (card,) = hospital.view(case)
    assert (card["summary"], card["indicator"]) == ("At risk of postoperative delirium: ASA class 3", "warning")
    steps = [line.strip() for line in card["detail"].splitlines() if line.strip().startswith("-")]
    assert steps[:3] == [
        "- Charlson index **1**, not above 1 · *published step*",
        "- chronic lung disease (COPD) +1, 17 May 2020",
        "- Surgical site **body cavity** · *reconstructed step*",
    ]
    assert re.fullmatch(
        r"- ASA class \*\*3\*\* \(\d+ \w+ \d{4}\), at least 3 → \*\*at risk\*\* · \*reconstructed step\*", steps[3]
    )
    assert len(re.findall(r"^\d\. .*\(.*\d+\)\.$", card["detail"], re.MULTILINE)) == 3


def test_what_is_missing_is_named_only_if_it_could_change_the_answer(hospital):
    (undetermined,) = hospital.view(today().assessed(2, None).order())
    assert undetermined["summary"] == "Delirium risk undetermined: frailty needed"
    assert "**Frailty**: none recorded" in undetermined["detail"]
    (decided,) = hospital.view(today().assessed(None, None).diagnosis("N18.4").order())
    assert not re.search("Missing|ASA class|Frailty", decided["detail"])


def test_the_estimate_is_given_only_when_its_range_is_narrow(hospital):
    case = regression(today(77))
    # z = 4.081 + 0.2 to 0.4 + 0.56 + 0.675 + 0.806 - 1.924 + 0.358 + 0.336 - 5.43 to 5.13 = -0.338 to 0.162
    assert "about 48 in 100 (42 to 54) such patients at the study's hospital" in hospital.view(case)[0]["detail"]
    case.resources = [r for r in case.resources if r.get("code") != MMSE]
    assert "about" not in hospital.view(case)[0]["detail"].partition("What to do")[0]


def test_a_drop_in_cognition_is_mentioned_apart(hospital):
    (card,) = hospital.view(today(68).assessed().observe(MMSE, 29).operation(KNEE, 2).observe(MMSE, 21, days=1))
    assert "MMSE fell from 29 to 21" in card["detail"]


def test_a_patient_outside_the_study_gets_a_caution(hospital):
    (card,) = hospital.view(today().assessed().observe(MMSE, 20).order())
    assert "not validated in patients like this one (MMSE 20)" in card["detail"]


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=alert(1)>",
        "[a](https://example.org) ![b](//example.org)",
        "**a** _b_ `c` ~~d~~ | \\",
        "a\n\n# b\n- c",
        "www.example.org a@example.org https://example.org",
        "&lt;b&gt; {{ 7*7 }}",
        "# a",
        "1. a",
    ],
)
def test_chart_text_stays_text(hospital, text):
    def html(words):
        case = today().diagnosis("G30.9", words).order(coded(SNOMED, "26390003", words))
        return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(hospital.view(case)[0]["detail"])

    shown = html(text)
    assert re.findall("<[^>]*>", shown) == re.findall("<[^>]*>", html("plain"))
    assert not re.search(r"://|www\.|@e", shown)
    assert " ".join(text.split()) in unescape(shown).replace("\N{WORD JOINER}", "")


def test_the_summary_is_never_too_long(hospital):
    (card,) = hospital.view(today(birthDate=None).procedure(coded(SNOMED, "44558001"), minutes=10))
    assert len(card["summary"]) <= 139


def test_no_rule_means_no_card(hospital):
    assert hospital.view(today(50).assessed().order()) == []


@pytest.mark.parametrize("hook", ["order-select", "order-sign"])
def test_ordering_an_operation(hospital, hook):
    def ordering(case, *code):
        return hospital.cards(request_for(case, hook, [case.order(*code).draft()]))

    (card,) = ordering(today().assessed(3))
    assert labels(card) == ["Order the delirium prevention bundle", "Order delirium screening every shift"]
    assert {order_from(s)["subject"]["reference"] for s in card["suggestions"]} == {"Patient/p1"}
    assert labels(ordering(today().assessed(2, None))[0]) == ["Order a frailty assessment"]
    assert ordering(today().assessed(2, 2)) == []
    assert ordering(today().assessed(4).stay(), CATARACT) == []
    assert ordering(today().assessed(4).operation(), coded(SNOMED, "73761001")) == []


def test_order_select_advises_on_the_selected_order_only(hospital):
    case = today().assessed(3)
    request = request_for(case, "order-select", [case.order(id="a").draft(), case.prescription("7052", id="b").draft()])
    request["context"]["selections"] = ["MedicationRequest/b"]
    assert hospital.cards(request) == []


def test_nothing_already_ordered_is_offered_again(hospital):
    case = today().assessed(3)
    operation = case.order(id="operation").draft()
    bundle, screening = map(order_from, hospital.sign(case, operation)[0]["suggestions"])
    assert labels(hospital.sign(case, operation, bundle)[0]) == ["Order delirium screening every shift"]
    case.resources.append(screening | {"status": "revoked"})
    assert len(labels(hospital.sign(case, operation)[0])) == 2
    case.resources[-1] = screening | {"status": "active"}
    assert hospital.sign(case, operation, bundle) == []
    assert topics(hospital.view(case.order())) == ["deliriumAtRisk"]


def test_a_site_sets_the_order_codes(hospital):
    code = {"system": "https://ehr.example.org/orders", "code": "0042", "display": "DELIRIUM BUNDLE"}
    hospital.configure(orders={"prevention_bundle": code})
    case = today().assessed(3)
    assert order_from(hospital.sign(case, case.order().draft())[0]["suggestions"][0])["code"]["coding"] == [code]
