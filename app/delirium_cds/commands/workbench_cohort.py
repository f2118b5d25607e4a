"""`cohort`: FHIR records into a table."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from delirium_cds.commands.terminal import print_json, read_time
from delirium_cds.commands.workbench_output import print_grid, print_notes, progress_bars, require_new, write_new
from delirium_cds.failures import WrongUsage
from delirium_cds.site import load_site
from delirium_fhir.sources.files import read_extract
from delirium_workbench.cohort import OUTCOME, Cohort, Moment
from delirium_workbench.outcomes import OUTCOMES
from delirium_workbench.reports.document import Grid
from delirium_workbench.sheets import WRITERS
from delirium_workbench.signals.cohort import WindowCohort
from delirium_workbench.studies.recipe import load_recipe


def write_cohort(
    folder: Path | None,
    paths: Sequence[Path],
    out: Path,
    at: Moment | Literal["every_window"],
    as_of: str | None,
    as_json: bool,
) -> None:
    require_new(out)
    if out.suffix.lower() not in WRITERS:
        raise WrongUsage(f"{out}: the name must end in one of: {', '.join(WRITERS)}.")
    setup = load_site(folder).full_setup
    moment = read_time(as_of, setup.zone, "--as-of") or datetime.now(UTC)
    cohort: Cohort | WindowCohort
    if at == "every_window":
        design = load_recipe("kim_2025").windows
        assert design
        cohort, unit = WindowCohort(setup, design, moment), "Windows"
    else:
        cohort, unit = Cohort(setup, at, moment), "Operations"
    extract = read_extract(paths)
    with progress_bars() as bars:
        for record in bars.track(extract.records(), len(extract.patients), description="Patients"):
            cohort.add(record)
    if not cohort.rows and isinstance(cohort, WindowCohort):
        reasons = "; ".join(f"{why}: {count}" for why, count in (+cohort.left_out).items())
        raise WrongUsage(f"{paths[0]}: no stay gives a window. Left out, {reasons or 'nothing'}.")
    if not (rows := cohort.rows):
        raise WrongUsage(
            f"{paths[0]}: no patient has a completed, dated operation. "
            "Local code systems need `code_systems` in site.yaml, and shifted dates need --as-of."
        )
    write_new(out, WRITERS[out.suffix.lower()]({name: [row[name] for row in rows] for name in rows[0]}))
    bases = Counter(row["outcome_basis"] for row in rows)
    cohort.left_out["resources about patients who have no Patient resource here"] = extract.orphans()
    if as_json:
        events = sum(row[OUTCOME] == "yes" for row in rows)
        print_json({"rows": len(rows), "events": events, "outcome_basis": bases, "left_out": +cohort.left_out})
    else:
        outcomes = {str(basis): outcome for basis, outcome in OUTCOMES.items()}
        lines = [[basis, str(count), outcomes.get(basis, "left empty")] for basis, count in bases.most_common()]
        print_grid(Grid(["Basis", unit, OUTCOME.capitalize()], lines))
    print_notes(f"Left out, {why}: {count}." for why, count in (+cohort.left_out).items())
    if "negative_screens" not in bases:
        print_notes(["No one has a negative screen. Add your instrument's codes to the mapping delirium_screen."])
