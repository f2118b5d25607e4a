"""Observations indexed by code, and the choice of the latest among several readings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from msgspec import structs

from delirium_fhir import dates
from delirium_fhir.chart import Chart
from delirium_fhir.codes import STATED, Code, CodeSystems
from delirium_fhir.findings import Evidence, Finding
from delirium_fhir.resources import Concept, Observation, Resource
from delirium_rules.values import Span, Value, as_span, either, is_exact


class Measurement(NamedTuple):
    resource: Observation
    when: Span


class Wanted(NamedTuple):
    codes: frozenset[Code]
    bare: frozenset[str]
    """The codes without their systems, to pass over most results quickly."""
    deciding: frozenset[Code]
    """Those that can change a status."""


class Observations:
    """The Observations known at the chart's moment that have one of the wanted codes."""

    def __init__(self, chart: Chart, systems: CodeSystems, wanted: Wanted) -> None:
        self._chart, self._systems, self._wanted = chart, systems, wanted
        self._by_code: dict[Code, list[Measurement]] = {}
        self._illegible: list[Measurement] = []
        self._known: dict[tuple[str | None, str | None], frozenset[Code]] = {}
        bare = wanted.bare
        for observation in chart.record.of(Observation):
            concept = observation.code
            for coding in (concept and concept.coding) or ():
                if coding.code in bare:
                    self._add(observation)
                    break
            else:
                if concept is None or not (
                    concept.text or (concept.coding and concept.coding[0].code) or concept.codes
                ):
                    observation.mark("code")
                    self._illegible.append(Measurement(observation, dates.UNDATED))
                if observation.faults:
                    chart.unreadable(observation, matters="code" in observation.faults)
            for part in observation.component or ():
                if part.code and any(coding.code in bare for coding in part.code.coding or ()):
                    self._add(structs.replace(observation, component=None, **structs.asdict(part)))

    def _add(self, observation: Observation) -> None:
        chart, wanted = self._chart, self._wanted.codes
        codes = self._codes(observation.code)
        if not codes and observation.code:
            # A code without its system may be ours, or any other.
            loose = {coding.code for coding in observation.code.coding or () if not coding.system}
            if codes := frozenset(code for code in wanted if code.code in loose):
                observation.mark("code system")
        if not codes:
            chart.unreadable(observation, matters=False)
            return
        chart.check_status(observation)
        when = chart.when(observation, observation.effective_date_time or observation.effective_instant)
        if observation.effective_period:
            start, end = chart.during(observation, observation.effective_period)
            when = when or ((start or end) if observation.value_sampled_data else (end or start))
        issued = None if observation.issued is None else chart.when(observation, observation.issued)
        when = when or issued or dates.UNDATED
        if issued and when.low > issued.high + dates.DAY:  # a mistyped year would stay the latest for ever
            observation.mark("date")
        if observation.faults:
            chart.unreadable(observation, matters=not codes.isdisjoint(self._wanted.deciding))
            when = dates.UNDATED
        elif observation.status == "registered" or (issued or when).low > chart.now:
            return
        for code in codes:
            self._by_code.setdefault(code, []).append(Measurement(observation, when))

    def _codes(self, concept: Concept | None) -> frozenset[Code]:
        """The wanted ones. They are remembered, as a monitor sends the same code every minute."""
        if not concept or not concept.coding or len(concept.coding) > 1:
            return self._wanted.codes.intersection(self._systems.codes(concept))
        if (key := (concept.coding[0].system, concept.coding[0].code)) not in self._known:
            self._known[key] = self._wanted.codes.intersection(self._systems.codes(concept))
        return self._known[key]

    def coded(self, codes: Iterable[Code]) -> list[Measurement]:
        """Those with one of the codes, and those whose code cannot be read and so may be one."""
        found = [self._by_code[code] for code in codes if code in self._by_code]
        once = found[0] if len(found) == 1 else {id(m.resource): m for some in found for m in some}.values()
        return [*once, *self._illegible]

    def stating(self, cue: str) -> Sequence[Measurement]:
        return self._by_code.get(Code(STATED, cue), ())


@dataclass(frozen=True, slots=True)
class Reading:
    """A value at a time. A value that is unusable is everything that the cue can be, and `note` says why."""

    value: Value
    resource: Resource
    when: Span
    note: str = ""
    emergency: bool = False
    """Whether an ASA class ended in E."""
    unmapped: tuple[str, str] | None = None
    """An `answer` or a `unit` that a site could map, and its spelling."""

    @property
    def doubtful(self) -> bool:
        return isinstance(self.resource, Observation) and self.resource.status == "unknown"


def latest(readings: Sequence[Reading], unknown: Value, since: float) -> Finding:
    """The latest reading from `since` on. Readings that may each be the latest give the range of all."""
    if unreadable := [reading for reading in readings if reading.resource.faults]:
        return Finding(unknown, _evidence(unreadable), "a result could not be read", unknown)
    if not readings:
        return Finding(unknown, note="none recorded")
    usable = [reading for reading in readings if not reading.doubtful]
    newest = max((reading.when.low for reading in usable), default=dates.UNDATED.low)
    last = reduce(either, (reading.value for reading in readings if reading.when.high >= newest))
    winners = [reading for reading in usable if reading.when.high >= newest]
    if newest < since:
        note = "too old" if winners and newest > dates.UNDATED.low else "undated" if winners else "of unknown status"
        return Finding(unknown, _evidence(winners), f"the last result is {note}", last)
    value = reduce(either, (reading.value for reading in winners))
    notes = dict.fromkeys(reading.note for reading in winners if reading.note)
    if not is_exact(value) and len({reading.value for reading in winners}) > 1:
        notes["two results disagree"] = None
    return Finding(value, _evidence(winners), "; ".join(notes), last)


def highest(readings: Sequence[Reading], unknown: Value, since: float) -> Finding | None:
    """None if no reading is certainly from `since` on."""
    possible = [reading for reading in readings if reading.when.high >= since]
    if not (sure := [reading for reading in possible if reading.when.low >= since and not reading.doubtful]):
        return None
    low = max(as_span(reading.value).low for reading in sure)
    high = max(as_span(unknown if reading.resource.faults else reading.value).high for reading in possible)
    top = max(sure, key=lambda reading: as_span(reading.value))
    return Finding(Span(low, high), _evidence([top]), "" if low == high else "a result may be higher", top.value)


def _evidence(readings: Iterable[Reading]) -> tuple[Evidence, ...]:
    return tuple(Evidence(reading.resource, reading.when) for reading in readings)
