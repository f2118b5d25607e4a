"""What mappings read from: a chart's facts, seen from one of its operations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from delirium_fhir.answers import Reader
from delirium_fhir.chart import Chart
from delirium_fhir.codes import CodeSystems, CodeTable
from delirium_fhir.diagnoses import Diagnosis
from delirium_fhir.findings import Evidence, Finding
from delirium_fhir.observations import Observations
from delirium_fhir.operations import Operation, Windows
from delirium_fhir.procedures import Act
from delirium_fhir.screens import ScreenResult
from delirium_fhir.signals.series import Series
from delirium_fhir.stays import Stay
from delirium_rules.values import Value
from delirium_rules.vocabulary import Vocabulary


class Finder(Protocol):
    def find(self, situation: "Situation") -> Finding: ...

    @property
    def reader(self) -> Reader: ...


class Gathered(NamedTuple):
    series: Series | None
    evidence: tuple[Evidence, ...]
    why_not: str = ""


@dataclass(frozen=True, slots=True)
class Facts:
    chart: Chart
    diagnoses: Sequence[Diagnosis]
    observations: Observations
    acts: Sequence[Act]
    operations: Sequence[Operation]
    stays: Sequence[Stay]
    screens: Sequence[ScreenResult]
    windows: Windows
    systems: CodeSystems
    places: CodeTable
    series: dict[str, Gathered] = field(default_factory=dict)
    """The signals read so far."""


@dataclass(slots=True)
class Situation:
    facts: Facts
    operation: Operation | None
    vocabulary: Vocabulary
    mappings: Mapping[str, Finder]
    findings: dict[str, Finding] = field(default_factory=dict)
    """The cues worked out so far."""

    def find(self, cue: str) -> Finding:
        if cue not in self.findings:
            self.findings[cue] = self.mappings[cue].find(self)
        return self.findings[cue]

    def value(self, cue: str) -> Value:
        return self.find(cue).value
