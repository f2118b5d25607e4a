"""Writing the audit trail, and what the service remembers by it."""

from collections.abc import Collection, Sequence
from datetime import datetime
from hashlib import sha256
from math import inf

from msgspec import json, to_builtins
from sqlalchemy import Connection, bindparam, select

from delirium_cds.site import Site
from delirium_cds.store.database import Database
from delirium_cds.store.schema import assessments, cards, configurations, feedback, files, tokens
from delirium_cds.store.snapshots import snapshot
from delirium_hooks.answers import Answer
from delirium_hooks.callers import Token
from delirium_hooks.messages import FeedbackItem
from delirium_hooks.service import Asked

_SWEEP_SECONDS = 600

# Built once: building a statement costs more than running it.
_ADD_ASSESSMENT = assessments.insert().returning(assessments.c.id)
_ADD_CARD = cards.insert()
_OVERRIDDEN = (
    select(cards.c.subjects)
    .join(feedback)
    .where(feedback.c.patient == bindparam("patient"), feedback.c.at > bindparam("since"))
    .where(feedback.c.client == bindparam("client"), feedback.c.outcome == "overridden")
)
_CARD = (
    select(cards.c.topic, assessments.c.patient)
    .join(assessments)
    .where(cards.c.uuid == bindparam("uuid"), assessments.c.client == bindparam("client"))
)


def insert_answer(connection: Connection, asked: Asked, answer: Answer, shown: bool) -> int:
    assessment = answer.assessment
    row = {
        **vars(asked),
        "status": assessment and assessment.status,
        "silences": answer.silences,
        "detail": assessment and snapshot(assessment),
    }
    number: int = connection.execute(_ADD_ASSESSMENT, row).scalar_one()
    if answer.cards:
        rows = [
            {**vars(card), "uuid": card.body["uuid"], "assessment": number, "shown": shown} for card in answer.cards
        ]
        connection.execute(_ADD_CARD, rows)
    return number


class Journal:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._add_token = database.insert_new(tokens)
        self._swept = -inf

    def add_configuration(self, site: Site) -> None:
        with self.database.writing() as connection:
            row = {"fingerprint": site.fingerprint, "manifest": site.manifest}
            if connection.execute(self.database.insert_new(configurations), row).first():
                for file in sorted(site.files, key=lambda file: file.fingerprint):
                    stored = {"fingerprint": file.fingerprint, "content": file.content}
                    connection.execute(self.database.insert_new(files), stored).all()

    def first_use(self, token: Token, now: datetime) -> bool:
        with self.database.writing() as connection:
            if abs(now.timestamp() - self._swept) > _SWEEP_SECONDS:
                self._swept = now.timestamp()
                connection.execute(tokens.delete().where(tokens.c.expires < self._swept - _SWEEP_SECONDS))
            return bool(connection.execute(self._add_token, {"digest": token.digest, "expires": token.expires}).first())

    def overridden(self, client: str, patient: str, since: datetime) -> Collection[str]:
        with self.database.reading() as connection:
            found = connection.execute(_OVERRIDDEN, {"client": client, "patient": patient, "since": since}).scalars()
            return {subject for subjects in found for subject in subjects}

    def add_answer(self, asked: Asked, answer: Answer, shown: bool) -> None:
        with self.database.writing() as connection:
            insert_answer(connection, asked, answer, shown)

    def add_feedback(self, client: str, items: Sequence[FeedbackItem], now: datetime) -> list[tuple[str, str]]:
        """Feedback on a card that this client was never given is dropped."""
        added: list[tuple[str, str]] = []
        with self.database.writing() as connection:
            for item in items:
                if card := connection.execute(_CARD, {"uuid": item.card, "client": client}).first():
                    row = {
                        "digest": sha256(json.encode(item)).hexdigest(),
                        "card": item.card,
                        "patient": card.patient,
                        "client": client,
                        "outcome": item.outcome,
                        "at": min(item.outcome_timestamp, now),  # a fast clock must not silence a card for longer
                        "received": now,
                        "body": to_builtins(item),
                    }
                    if connection.execute(self.database.insert_new(feedback), row).first():
                        added.append((card.topic, item.outcome))
        return added
