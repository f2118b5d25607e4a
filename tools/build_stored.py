"""Writes a small site and its store as this version makes them, for every later version to open.

python -m tools.build_stored EMPTY_POSTGRESQL_URL
"""

import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from importlib.metadata import version

from sqlalchemy import select

from delirium_cds.store import boards, entries
from delirium_cds.store.schema import metadata
from tests.support.hospital import Hospital, today
from tests.support.manual import blocks
from tests.support.programs import ROOT, cli
from tests.support.wards import WARD, in_bed, place, screen


def fill(hospital):
    case = in_bed(today().assessed(asa=3).order(), "4w")
    case.resources.append(place("4w"))
    hospital.write("drop/ward.json", json.dumps(case.bundle()))
    hospital.restart()
    hospital.feedback(hospital.view(case)[0], overrideReason={"userComment": "Schon erledigt"})
    hospital.sign(case, case.prescription("6470", "Lorazepam").draft())
    now = datetime.now(UTC)
    stated = [
        entries.Entry(n, "Patient/p1", "frailty", n, case.ago(1), None, now, "nurse") for n in ("robust", "frail")
    ]
    for entry in stated:
        entries.add(hospital.database, [entry])
    screen(hospital)
    boards.add_view(hospital.database, now, "nurse", "opened the patient page", None, "p1")
    with hospital.database.reading() as connection:
        rows = {name: len(connection.execute(select(table)).all()) for name, table in metadata.tables.items()}
    hospital.database.close()
    timeline = cli("audit", "timeline", "p1", "--json", "--site", hospital.folder).stdout.splitlines()
    return {"rows": rows, "timeline": list(map(json.loads, timeline))}


if __name__ == "__main__":
    (folder := ROOT / "tests/safety/stored" / version("delirium-cds")).mkdir(parents=True)
    site = {"fhir": {"folder": "drop"}, "wards": [WARD], "rules": {"our_tree": "supporting"}}
    hospital = Hospital(folder, database_url=sys.argv[1], **site)
    for _, name, text in [*blocks("mappings.md"), *blocks("rules.md")]:
        if name != "site.yaml":
            hospital.write(name, text)
    expected = {"postgresql": fill(hospital)}
    dump = subprocess.run(["pg_dump", "--no-owner", sys.argv[1]], stdout=subprocess.PIPE, check=True).stdout
    (folder / "postgresql.sql.gz").write_bytes(gzip.compress(dump))
    hospital.configure(database_url="sqlite:///delirium-cds.db")
    expected["sqlite"] = fill(hospital)
    with closing(sqlite3.connect(folder / "delirium-cds.db")) as connection:
        connection.execute("VACUUM")
    (folder / "sqlite.db.gz").write_bytes(gzip.compress((folder / "delirium-cds.db").read_bytes()))
    for path in folder.glob("delirium-cds.db*"):
        path.unlink()
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
