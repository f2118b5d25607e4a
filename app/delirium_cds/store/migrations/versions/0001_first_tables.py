"""The audit trail, ward screens, alarms, stated values and logins."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _audit_trail()
    _wards()
    _alarms()
    _refuse_updates("files", "configurations", "assessments", "cards", "feedback")
    _refuse_updates("beds", "entries", "withdrawals", "views", "alarms", "acknowledgements")


def _audit_trail() -> None:
    op.create_table(
        "files",
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "configurations",
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.Column("manifest", sa.JSON, nullable=False),
    )
    op.create_table(
        "assessments",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False, index=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("patient", "origin", "client", "user", "hook_instance")
        ),
        sa.Column("configuration", sa.Text, sa.ForeignKey("configurations.fingerprint"), nullable=False),
        sa.Column("status", sa.Text),
        sa.Column("silences", sa.JSON, nullable=False),
        sa.Column("detail", sa.JSON),
        sa.Index("ix_assessments_patient", "patient", "at"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cards",
        sa.Column("uuid", sa.Text, primary_key=True),
        sa.Column(
            "assessment", Serial, sa.ForeignKey("assessments.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("shown", sa.Boolean, nullable=False),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("subjects", "body")),
    )
    op.create_table(
        "feedback",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("card", sa.Text, sa.ForeignKey("cards.uuid", ondelete="CASCADE"), nullable=False, index=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("patient", "client", "outcome")),
        *(sa.Column(name, sa.DateTime, nullable=False) for name in ("at", "received")),
        sa.Column("body", sa.JSON, nullable=False),
        sa.Index("ix_feedback_patient", "patient", "at"),
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("expires", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )


def _wards() -> None:
    op.create_table(
        "runs",
        sa.Column("id", Serial, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("ward", "state")),
        sa.Column("started", sa.DateTime, nullable=False),
        *(sa.Column(name, sa.DateTime) for name in ("slot", "data_as_of")),
        sa.Column("summary", sa.JSON),
        sa.UniqueConstraint("ward", "slot", name="uq_runs_slot"),
        sa.Index("ix_runs_ward", "ward", "id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "beds",
        sa.Column("assessment", Serial, sa.ForeignKey("assessments.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("run", Serial, sa.ForeignKey("runs.id", ondelete="CASCADE"), index=True),
        sa.Column("patient", sa.Text, nullable=False),
        sa.Column("row", sa.JSON, nullable=False),
        sa.Index("ix_beds_patient", "patient", "assessment"),
    )
    op.create_table(
        "entries",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, nullable=False, index=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("cue", "value", "effective", "user")),
        sa.Column("operation", sa.Text),
        sa.Column("at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "withdrawals",
        sa.Column("entry", sa.Text, sa.ForeignKey("entries.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("user", sa.Text, nullable=False),
    )
    op.create_table(
        "views",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("user", "action")),
        sa.Column("run", Serial, index=True),
        sa.Column("patient", sa.Text, index=True),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("expires", sa.DateTime, nullable=False),
        sa.Column("content", sa.JSON, nullable=False),
    )


def _alarms() -> None:
    op.create_table(
        "alarms",
        sa.Column("assessment", Serial, sa.ForeignKey("assessments.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("patient", sa.Text, nullable=False, index=True),
        sa.Column("rule", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "acknowledgements",
        sa.Column("alarm", Serial, sa.ForeignKey("alarms.assessment", ondelete="CASCADE"), primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("user", sa.Text, nullable=False),
    )


def _refuse_updates(*tables: str) -> None:
    refusal = "the audit trail is append-only"
    if op.get_bind().dialect.name == "sqlite":
        action = f"BEGIN SELECT RAISE(ABORT, '{refusal}'); END"
    else:
        body = f"BEGIN RAISE EXCEPTION '{refusal}'; END"
        op.execute(f"CREATE OR REPLACE FUNCTION refuse_update() RETURNS trigger LANGUAGE plpgsql AS $$ {body} $$")
        action = "EXECUTE FUNCTION refuse_update()"
    for table in tables:
        op.execute(f"CREATE TRIGGER {table}_append_only BEFORE UPDATE ON {table} FOR EACH ROW {action}")
