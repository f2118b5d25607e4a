"""The audit trail of hook calls."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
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
    _refuse_updates("files", "configurations", "assessments", "cards", "feedback")


def _refuse_updates(*tables: str) -> None:
    refusal = "the audit trail is append-only"
    if op.get_bind().dialect.name == "sqlite":
        action = f"BEGIN SELECT RAISE(ABORT, '{refusal}'); END"
    else:
        body = f"BEGIN RAISE EXCEPTION '{refusal}'; END"
        op.execute(f"CREATE FUNCTION refuse_update() RETURNS trigger LANGUAGE plpgsql AS $$ {body} $$")
        action = "EXECUTE FUNCTION refuse_update()"
    for table in tables:
        op.execute(f"CREATE TRIGGER {table}_append_only BEFORE UPDATE ON {table} FOR EACH ROW {action}")
