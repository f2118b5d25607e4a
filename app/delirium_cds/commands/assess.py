"""`assess`: every patient in some files."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from delirium_cds.commands.terminal import console, new_table, plain, print_json, read_time, status_text
from delirium_cds.failures import WrongUsage
from delirium_cds.site import load_site
from delirium_fhir import dates
from delirium_fhir.assessment import Assessment, Setup, assess
from delirium_fhir.sources.files import read_extract
from delirium_hooks.explanation import Explanation
from delirium_rules.files import not_one_of


def assess_files(
    folder: Path | None, paths: Sequence[Path], as_of: str | None, cues: Sequence[str], as_json: bool
) -> None:
    setup = replace(load_site(folder).full_setup, extra_cues=tuple(cues))
    for cue in cues:
        if cue not in setup.mappings.cues:
            raise WrongUsage(f"--cue: {not_one_of('cue', cue, setup.mappings.cues)}")
    moment = read_time(as_of, setup.zone, "--as-of") or datetime.now(UTC).replace(microsecond=0)
    extract = read_extract(paths)
    if not extract.patients:
        raise WrongUsage(f"{paths[0]}: no Patient resource was found. Name the files that hold the patients too.")
    assessments = (assess(record, moment, setup) for record in extract.records())
    if as_json:
        for assessment in assessments:
            print_json(assessment.to_json())
    else:
        _print_table(assessments, setup, moment)
    if orphans := extract.orphans():
        print(f"Left out: {orphans} resources about patients who have no Patient resource here.", file=sys.stderr)


def _print_table(assessments: Iterable[Assessment], setup: Setup, moment: datetime) -> None:
    table, counts = new_table("Patient", "Status", "Phase", "Why", *setup.extra_cues), Counter[str]()
    for assessment in assessments:
        explanation = Explanation(assessment, setup)
        counts[assessment.status] += 1
        table.add_row(
            plain(assessment.patient),
            status_text(assessment.status),
            explanation.phase,
            plain("\n".join([explanation.in_brief, *explanation.gaps[:3]])),
            *(plain(explanation.cue(cue).value) for cue in setup.extra_cues),
        )
    screen = console()
    screen.print(table)
    screen.print(f"\nAs of {dates.iso(moment)}: {', '.join(f'{n} {status}' for status, n in counts.most_common())}.")
