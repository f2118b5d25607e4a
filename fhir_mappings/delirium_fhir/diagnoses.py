"""Conditions into diagnoses: the value sets that each certainly is in, and those that it may be in."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from delirium_fhir import dates
from delirium_fhir.chart import Chart
from delirium_fhir.codes import Code, CodeSystems, CodeTable, Tags
from delirium_fhir.resources import Concept, Condition, Encounter
from delirium_rules.values import Span

IGNORED = "ignore"
_ICD_10 = re.compile(r"[A-Z]\d[0-9A-Z]")
_ICD_9 = re.compile(r"[0-9VE]\d\d")
_EDITIONS = {
    "ICD-10": (_ICD_10, ["ICD-10"]),
    **{f"ICD-10-{nation}": (_ICD_10, [f"ICD-10-{nation}", "ICD-10"]) for nation in ("CM", "GM", "CA", "NL")},
    **{name: (_ICD_9, ["ICD-9-CM"]) for name in ("ICD-9-CM", "ICD-9")},
}
"""Each ICD edition with the form of its codes and the lists that apply. These lists are exhaustive."""

_VERIFIED = {"confirmed": True, "provisional": False, "differential": False, "unconfirmed": False}
_VOID = {"refuted", "entered-in-error"}
_OVER = {"resolved", "inactive", "remission"}
_BACK = {"recurrence", "relapse"}
_NOTHING: Tags = frozenset()


@dataclass(slots=True)
class Diagnosis:
    resource: Condition
    certain: Tags
    possible: Tags
    """Includes the certain sets."""
    anything: bool
    """It has no code that we can read, so it may be in any set."""
    recorded: Span
    resolved: bool


class DiagnosisTable:
    """In the table, `name` puts a code in a set, `name?` says that it may be, and `!name` takes it out."""

    def __init__(self, table: CodeTable, systems: CodeSystems, words: Mapping[str, re.Pattern[str]]) -> None:
        self._table, self._systems, self._words = table, systems, words
        # A hospital uses a few thousand codes over and over.
        self._look_up = lru_cache(20_000)(self._sets_of)
        self._named = lru_cache(20_000)(self._named_in)

    def classify(self, concept: Concept | None) -> tuple[Tags, Tags, bool]:
        """The certain sets, the possible sets, and whether it could be anything."""
        certain = possible = _NOTHING
        placed = unlisted_snomed = False
        for code in self._systems.codes(concept):
            if sets := self._look_up(code):
                certain, possible, placed = certain | sets[0], possible | sets[1], True
            elif code.system == "SNOMED" and code.code.isdigit():
                unlisted_snomed = True
        if IGNORED in certain:
            return _NOTHING, _NOTHING, False
        if unlisted_snomed and concept:
            for text in concept.wordings:  # words may widen a cue, never decide it
                possible, placed = possible | self._named(text[:1000]), True
        return certain, possible, not placed

    def _sets_of(self, code: Code) -> tuple[Tags, Tags] | None:
        tags = set(self._table.tags([code]))
        form, lists = _EDITIONS.get(code.system, (None, []))
        if form and form.match(code.code):
            # German records put a dagger code and its asterisk code in one string.
            editions = [Code(system, part) for system in lists for part in code.code.split()]
            tags |= self._table.tags(editions)
            tags |= {f"{tag.rstrip('?')}?" for c in editions for tag in self._table.beneath(c) if tag[0] != "!"}
        elif not tags:
            return None
        out = {tag[1:] for tag in tags if tag[0] == "!"}
        possible = {tag.rstrip("?") for tag in tags if tag[0] != "!"} - out
        return frozenset(possible & tags), frozenset(possible)

    def _named_in(self, text: str) -> Tags:
        text = text.lower()
        return frozenset(name for name, words in self._words.items() if words.search(text))


def read_diagnoses(chart: Chart, table: DiagnosisTable, counted: Tags) -> list[Diagnosis]:
    """The diagnoses known at the chart's moment. `counted` holds the sets that feed a cue."""
    diagnoses = []
    for condition in chart.record.of(Condition):
        verification = condition.verification_status.codes if condition.verification_status else None
        if verification and not _VOID.isdisjoint(verification):
            continue
        certain, possible, anything = table.classify(condition.code)
        verdicts = [_VERIFIED[code] for code in verification or () if code in _VERIFIED]
        if verification is not None and not verdicts:
            condition.mark("verificationStatus")
        recorded, resolved = _recorded(chart, condition), _resolved(chart, condition)
        known = True if recorded is dates.UNDATED else dates.has_begun(recorded, chart.now)
        matters = anything or not counted.isdisjoint(possible)
        if chart.unreadable(condition, matters=matters):
            if possible or anything:
                diagnoses.append(Diagnosis(condition, _NOTHING, possible, anything, dates.UNDATED, False))
        elif known is not False:
            sure = certain if known and all(verdicts) else _NOTHING
            diagnoses.append(Diagnosis(condition, sure, possible, anything, recorded, resolved))
    return diagnoses


def _recorded(chart: Chart, condition: Condition) -> Span:
    onset = condition.onset_date_time or (condition.onset_period and condition.onset_period.start)
    if when := chart.when(condition, condition.recorded_date or onset or None):
        return when
    encounter = chart.record.resolve(condition.encounter, Encounter)
    end = encounter.period.end if encounter and encounter.period else None
    return chart.when(condition, end) or dates.UNDATED


def _resolved(chart: Chart, condition: Condition) -> bool:
    states = condition.clinical_status.codes if condition.clinical_status else []
    if (abated := chart.when(condition, condition.abatement_date_time)) and _BACK.isdisjoint(states):
        return bool(dates.has_begun(abated, chart.now))
    return not _OVER.isdisjoint(states)


def in_any(diagnoses: Iterable[Diagnosis], sets: Tags) -> list[Diagnosis]:
    return [diagnosis for diagnosis in diagnoses if not sets.isdisjoint(diagnosis.possible)]
