"""A ratio of two counts from one sample: the first taken after the operation."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf
from typing import Literal

from delirium_fhir.codes import Code
from delirium_fhir.findings import Evidence, Finding
from delirium_fhir.kinds.base import CodeField, Positive
from delirium_fhir.kinds.course import Course
from delirium_fhir.observations import Measurement, Reading
from delirium_fhir.operations import Operation
from delirium_fhir.situation import Situation
from delirium_rules.files import Model
from delirium_rules.values import Span, as_span
from delirium_rules.vocabulary import Cue


class Counts(Model):
    """Two counts that can be divided, being of one sort."""

    numerator: tuple[CodeField, ...]
    denominator: tuple[CodeField, ...]
    units: dict[str, Positive]
    range: tuple[float, float]


def _one_sample(one: Measurement, other: Measurement) -> bool:
    first, second = one.resource.specimen, other.resource.specimen
    return first.key == second.key if first and second and first.key else one.when == other.when


class Ratio(Course):
    kind: Literal["ratio"]
    counts: dict[str, Counts]

    def observation_codes(self) -> Iterable[Code]:
        return [code for counts in self.counts.values() for code in (*counts.numerator, *counts.denominator)]

    def after(self, operation: Operation, situation: Situation) -> Finding:
        if any(m.resource.faults for m in situation.facts.observations.coded(self.observation_codes())):
            return Finding(self.unknown, note="a result could not be read")
        by_sort = [list(self._pairs(counts, operation, situation)) for counts in self.counts.values()]
        first = min((top.when.high for pairs in by_sort for top, _ in pairs), default=None)
        if first is None:
            return Finding(self.unknown, note="no sample since the operation has both counts")
        # Absolute counts and percentages of one sample differ only by rounding, so the first sort listed decides.
        pairs = next(found for pairs in by_sort if (found := [pair for pair in pairs if pair[0].when.low <= first]))
        evidence = tuple(Evidence(reading.resource, reading.when) for pair in pairs for reading in pair)
        ratios = [self._divide(*pair) for pair in pairs]
        if None in ratios:
            return Finding(self.unknown, evidence, "the first counts after the operation are unusable")
        ends = [end for ratio in ratios for end in ratio or ()]
        return Finding(Span(min(ends), max(ends)), evidence)

    def _pairs(self, counts: Counts, operation: Operation, situation: Situation) -> Iterator[tuple[Reading, Reading]]:
        cue = Cue(label="count", kind="number", range=counts.range, unit="count")
        reader = replace(self.reader, cue=cue, units=counts.units)
        tops, bottoms = (
            [
                m
                for m in self.relevant(situation.facts.observations.coded(codes), situation)
                if m.when.low >= operation.act.finish.low and m.resource.status != "unknown"
            ]
            for codes in (counts.numerator, counts.denominator)
        )
        return ((reader.read(t), reader.read(b)) for t in tops for b in bottoms if _one_sample(t, b))

    def _divide(self, top: Reading, bottom: Reading) -> Span | None:
        above, below, limit = as_span(top.value), as_span(bottom.value), as_span(self.unknown).high
        if top.note or bottom.note or not below.high:
            return None
        low, high = above.low / below.high, above.high / below.low if below.low else inf
        return Span(round(low, 9), round(min(high, limit), 9)) if low <= limit else None
