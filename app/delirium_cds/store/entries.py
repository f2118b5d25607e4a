"""Stated values: what clinicians enter and feeds load. They join the record as Observations."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, select

from delirium_cds.store.database import Database
from delirium_cds.store.schema import entries, withdrawals
from delirium_fhir.codes import STATED
from delirium_fhir.resources import Coding, Concept, Observation, Patient, Reference

STANDING = (
    select(*entries.c["id", "cue", "value", "effective", "operation"])
    .outerjoin(withdrawals)
    .where(entries.c.subject == bindparam("subject"), withdrawals.c.entry.is_(None))
)


@dataclass(frozen=True)
class Entry:
    id: str
    subject: str
    cue: str
    value: str
    effective: str
    operation: str | None
    at: datetime
    user: str


def subject_keys(patient: Patient) -> list[str]:
    """PostgreSQL refuses text with a NUL in it, and no entry can have one."""
    keys = [patient.key, *(identifier.key for identifier in patient.identifier or () if identifier.value)]
    return [key for key in dict.fromkeys(keys) if "\0" not in key]


def as_observation(
    patient: Patient, entry: str, cue: str, value: str, effective: str, operation: str | None
) -> Observation:
    return Observation(
        id=f"entry-{entry}",
        subject=Reference(patient.key),
        status="final",
        code=Concept((Coding(STATED, cue),)),
        effective_date_time=effective,
        value_string=value,
        focus=(Reference(operation),) if operation else None,
    )


def add(database: Database, new: Sequence[Entry]) -> int:
    """How many were not there before."""
    if not new:
        return 0
    with database.writing() as connection:
        return len(connection.execute(database.insert_new(entries), [asdict(entry) for entry in new]).all())


def withdraw(database: Database, entry: str, now: datetime, user: str) -> None:
    with database.writing() as connection:
        connection.execute(database.insert_new(withdrawals), {"entry": entry, "at": now, "user": user}).all()


def of_subjects(database: Database, subjects: Sequence[str]) -> Sequence[Any]:
    """Withdrawn ones too, the earliest first."""
    query = select(entries, withdrawals.c.at.label("withdrawn_at"), withdrawals.c.user.label("withdrawn_by"))
    with database.reading() as connection:
        found = query.outerjoin(withdrawals).where(entries.c.subject.in_(subjects)).order_by(entries.c.at)
        return connection.execute(found).all()
