"""The FHIR queries that a setup needs, and their results put together as a record."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

from delirium_fhir.assessment import Setup
from delirium_fhir.decoding import Page
from delirium_fhir.record import Record
from delirium_fhir.resources import Medication, MedicationUse, Patient, Resource

PATIENT_TOKEN = "{{context.patientId}}"
# Looser than FHIR's, which Epic's ids break, but with nothing that could change a query.
ID = re.compile(r"(?!\.+\Z)[^\s\x00-\x1f\x7f,/?#&|$\\%]{1,512}")
_PAGE = "_count=200"  # Oracle's largest


class Search(NamedTuple):
    kind: str
    template: str

    def url(self, patient: str) -> str:
        return self.template.replace(PATIENT_TOKEN, quote(patient, safe=""))


def _search(kind: str, *filters: str) -> Search:
    return Search(kind, "&".join([f"{kind}?patient={PATIENT_TOKEN}", *filters, _PAGE]))


def searches(setup: Setup) -> dict[str, Search]:
    """By prefetch key. Dates are filtered after receipt, since some clients cannot fill `today()`."""
    tokens = sorted(setup.mappings.systems.token(code) for code in setup.observation_codes)
    return {
        "patient": Search("Patient", f"Patient/{PATIENT_TOKEN}"),
        "conditions": _search("Condition"),
        "observations": _search("Observation", "code=" + ",".join(quote(token, safe=":/") for token in tokens)),
        "procedures": _search("Procedure"),
        "orders": _search("ServiceRequest"),
        "encounters": _search("Encounter"),
    }


MEDICINES = {
    "prescriptions": _search("MedicationRequest", "status=active"),
    "homeMedicines": _search("MedicationStatement", "status=active"),
}
"""These tell a continued drug from a new one. They feed no cue, so their failure changes no status."""


@dataclass
class Results:
    """What one search has returned so far."""

    kind: str
    resources: list[Resource] = field(default_factory=list)
    next: str | None = None
    problem: str | None = None
    total: int = 0
    started: bool = False
    echo: str | None = None
    """The query as the server understood it."""

    def add(self, page: Page) -> None:
        # In this order, a reader on another thread never sees a complete list without its last page.
        self.resources = self.resources + page.resources
        self.total = max(self.total, page.total or 0)
        if page.problem or not (page.is_bundle or any(self.is_match(r) for r in page.resources)):
            self.problem = page.problem or "came back as something else"
        self.echo = self.echo or page.links.get("self")
        self.next = page.links.get("next")
        self.started = True

    def is_match(self, resource: Resource) -> bool:
        return type(resource).__name__ == self.kind

    @property
    def wants_more(self) -> bool:
        return not self.problem and (not self.started or bool(self.next))

    @property
    def why_incomplete(self) -> str | None:
        if self.problem:
            return self.problem
        if not self.started:
            return "was not answered"
        if self.next or self.total > sum(map(self.is_match, self.resources)):
            return "returned only part of its results"
        return None


class NoPatient(Exception):
    """The Patient could not be had. The message holds no patient data."""


class WrongPatient(NoPatient):
    pass


def the_patient(patient_id: str, results: Results) -> Patient:
    patients = [resource for resource in results.resources if isinstance(resource, Patient)]
    if any(patient.id != patient_id for patient in patients):
        raise WrongPatient("The Patient that was sent is not the one that was asked for.")
    if not patients:
        raise NoPatient(f"The request for the Patient {results.why_incomplete or 'found nothing'}.")
    return patients[0]


def to_record(
    patient_id: str,
    results: Mapping[str, Results],
    more: Iterable[Resource] = (),
    drafts: Iterable[Resource] = (),
) -> Record:
    # Completeness is read before the resources, as late searches may still be adding to them.
    incomplete = {found.kind: why for found in results.values() if (why := found.why_incomplete)}
    resources = [*(resource for found in results.values() for resource in found.resources), *more]
    patient = the_patient(patient_id, results["patient"])
    return Record(patient, resources, drafts=drafts, incomplete=incomplete)


def missing_medications(uses: Iterable[Resource], at_hand: Iterable[Resource]) -> set[str]:
    known = {key for resource in at_hand if isinstance(resource, Medication) for key in resource.keys}
    references = (use.medication_reference for use in uses if isinstance(use, MedicationUse))
    return {
        r.reference for r in references if r and r.reference and r.key not in known and "Medication/" in r.reference
    }
