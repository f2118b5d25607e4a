"""Cues about how an operation went: its anaesthetic, the extubation, and intensive care."""

from collections.abc import Iterator
from math import inf
from typing import Literal

from delirium_fhir import dates
from delirium_fhir.findings import Evidence, Finding
from delirium_fhir.kinds.base import Mapping, Positive
from delirium_fhir.operations import Operation, belongs_to
from delirium_fhir.procedures import Act
from delirium_fhir.resources import Location, Procedure, Reference, listed
from delirium_fhir.situation import Situation
from delirium_rules.values import NO, YES, Span, as_span


def _minutes(start: Span, end: Span) -> Span:
    return Span((end.low - start.high) / 60, (end.high - start.low) / 60)


def _events(situation: Situation, operation: Operation, tag: str) -> list[Act]:
    """What was done in the course of this operation, the earliest first."""
    found = [
        act
        for act in situation.facts.acts
        if tag in act.tags
        and isinstance(act.resource, Procedure)
        and act.state != "prepared"
        and belongs_to(operation, act.resource, act.begin, situation.facts.operations)
    ]
    return sorted(found, key=lambda act: act.begin)


class Course(Mapping):
    """A cue that exists only once the operation has begun."""

    def compute(self, situation: Situation) -> Finding:
        if situation.operation and situation.operation.act.performed:
            return self.after(situation.operation, situation)
        return Finding(self.unknown, note="no operation has begun")

    def after(self, operation: Operation, situation: Situation) -> Finding:
        raise NotImplementedError

    def duration(self, minutes: Span, evidence: tuple[Evidence, ...], note: str = "") -> Finding:
        limits = as_span(self.unknown)
        if minutes.high < limits.low or minutes.low > limits.high:
            return Finding(limits, evidence, "the recorded times are implausible")
        span = Span(max(minutes.low, limits.low), min(minutes.high, limits.high))
        return Finding(span, evidence, note or ("" if span.low == span.high else "only dates are recorded"))


class Anaesthesia(Course):
    kind: Literal["anaesthesia"]

    def after(self, operation: Operation, situation: Situation) -> Finding:
        act = operation.act
        least = max(0, _minutes(act.start, act.end).low) if act.start and act.end else 0
        given = [a for a in operation.anaesthetics if a.performed or a.state == "unreadable"]
        # An epidural may run for days after a general anaesthetic has ended.
        main = [a for a in given if "neuraxial_anaesthesia" not in a.tags] or given
        if timed := [a for a in main if a.start and a.end]:
            start = min(a.start for a in given if a.start)
            minutes = _minutes(start, max(a.finish for a in timed))
            evidence = tuple(Evidence(a.resource, a.start) for a in timed)
            if any(a.state != "ended" for a in main):
                return self.duration(Span(max(least, minutes.low), inf), evidence, "no usable end is recorded")
            if minutes.high >= least:  # else it covers only a part, such as the induction
                return self.duration(Span(max(least, minutes.low), minutes.high), evidence)
        if not least:
            return Finding(self.unknown, note="no times recorded")
        return self.duration(
            Span(least, inf), (Evidence(act.resource, act.start),), "only the surgery's length is known"
        )


class Delay(Course):
    """From the end of surgery to the first event with a tag."""

    kind: Literal["delay"]
    tag: str

    def after(self, operation: Operation, situation: Situation) -> Finding:
        events = _events(situation, operation, self.tag)
        if not events:
            return Finding(self.unknown, note="none recorded")
        evidence = (Evidence(events[0].resource, events[0].begin),)
        if operation.act.state != "ended" or not operation.act.end:
            return Finding(self.unknown, evidence, "the end of surgery is not recorded")
        return self.duration(_minutes(operation.act.end, events[0].finish), evidence)


class IntensiveCare(Course):
    kind: Literal["intensive_care"]
    within_hours: Positive
    """Of the end of surgery."""

    def after(self, operation: Operation, situation: Situation) -> Finding:
        chart, end = situation.facts.chart, operation.act.finish
        window = Span(end.low, min(chart.now, end.high + self.within_hours * dates.HOUR))
        admissions = [a for a in _events(situation, operation, "icu_admission") if a.begin.low <= window.high]
        places: list[tuple[bool | None, Evidence]] = [
            (a.begin is not dates.UNDATED or None, Evidence(a.resource, a.begin)) for a in admissions
        ]
        places += self._places(situation, window)
        if intensive := tuple(evidence for is_icu, evidence in places if is_icu):
            return Finding(YES, intensive)
        if places and all(is_icu is False for is_icu, _ in places) and "Encounter" not in chart.incomplete:
            return Finding(NO, tuple(evidence for _, evidence in places))
        return Finding(self.unknown, note="the record does not say where the patient went")

    def _places(self, situation: Situation, window: Span) -> Iterator[tuple[bool | None, Evidence]]:
        """Where the patient lay during the window, and whether each place is an intensive care unit."""
        facts = situation.facts
        for stay in facts.stays:
            encounter = stay.resource
            if stay.period.low > window.high or stay.period.high < window.low:
                continue
            if stay.current is None:
                yield None, Evidence(encounter, None)
                continue
            if "icu" in facts.places.tags(facts.systems.codes(encounter.service_type)):
                yield True, Evidence(encounter, None)
            for place in stay.places:
                if place.period.low <= window.high and place.period.high >= window.low:
                    yield self._is_icu(situation, place.reference), Evidence(encounter, None)

    def _is_icu(self, situation: Situation, reference: Reference | None) -> bool | None:
        facts, seen, typed = situation.facts, list[Location](), False
        while (location := facts.chart.record.resolve(reference, Location)) and location not in seen:
            codes = [code for concept in listed(location.type) for code in facts.systems.codes(concept)]
            if "icu" in facts.places.tags(codes):
                return True
            typed = typed or any(code.system in facts.places.systems for code in codes)
            seen.append(location)
            reference = location.part_of
        return False if typed else None
