"""Value-set files into code tables. The format is described in docs/mappings.md."""

import csv
import re
from collections.abc import Iterator, Mapping
from io import StringIO
from typing import cast, get_args

from delirium_fhir.codes import CodeSystems, Match, Row, normalise
from delirium_rules.files import BadFile, File, not_one_of


def _table(file: File, *required: str) -> Iterator[tuple[int, dict[str, str]]]:
    reader = csv.DictReader(StringIO(file.content.decode("utf-8-sig", "replace"), newline=""), restval="")
    if missing := [column for column in required if column not in (reader.fieldnames or ())]:
        raise BadFile(f"{file.name}:1: the header lacks {', '.join(missing)}. Separate its names with commas.")
    return ((reader.line_num, row) for row in reader)


def read_code_systems(file: File, aliases: Mapping[str, str]) -> CodeSystems:
    """`aliases` gives a site's own names for standard systems."""
    rows = [row for _, row in _table(file, "system", "uri", "kind")]
    names = {row["uri"]: row["system"] for row in rows}
    uris = {row["system"]: row["uri"] for row in sorted(rows, key=lambda row: row["kind"] == "canonical")}
    return CodeSystems(names | {alias: names.get(uri, uri) for alias, uri in aliases.items()}, uris)


def read_rows(file: File, systems: CodeSystems) -> list[Row]:
    rows, faults = [], []
    for line, cells in _table(file, "system", "code", "means"):
        try:
            rows.append(_row(cells, systems))
        except (ValueError, re.error) as error:
            faults.append(f"{file.name}:{line}: {error}")
    if faults:
        raise BadFile(*faults)
    return rows


def _row(cells: Mapping[str, str], systems: CodeSystems) -> Row:
    system, code = systems.code(cells["system"], cells["code"])
    match, last = cells.get("match") or "exact", normalise(system, cells.get("code_to", ""))
    if match not in get_args(Match):
        raise ValueError(not_one_of("match", match, get_args(Match)))
    if not (system and code and cells["means"].strip()) or ("range" in match and not last):
        raise ValueError("a cell is empty. Fill in system, code and means, and code_to for a range.")
    if match == "regex":
        code = re.compile(cells["code"]).pattern
    return Row(system, cast(Match, match), code, last, frozenset(cells["means"].split()))
