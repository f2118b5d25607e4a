"""Mapping files and value sets, shipped and a site's own, into compiled mappings."""

import re
from collections.abc import Iterable, Sequence
from collections.abc import Mapping as Dict
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.resources import files
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo

from delirium_fhir.codes import CodeSystems, CodeTable, Row
from delirium_fhir.diagnoses import DiagnosisTable
from delirium_fhir.kinds import base, course, diagnosis, observation, operation, patient, ratio, screen
from delirium_fhir.procedures import ProcedureTable
from delirium_fhir.value_sets import read_code_systems, read_rows
from delirium_rules.files import BadFile, Document, File, each, not_one_of, read_folder
from delirium_rules.vocabulary import Vocabulary

KINDS: dict[str, type[base.Mapping]] = {
    "age": patient.Age,
    "phase": operation.Phase,
    "site": operation.Site,
    "flag": operation.Flag,
    "emergency": operation.Emergency,
    "index": diagnosis.Index,
    "presence": diagnosis.Presence,
    "observation": observation.LatestObservation,
    "anaesthesia": course.Anaesthesia,
    "delay": course.Delay,
    "intensive_care": course.IntensiveCare,
    "ratio": ratio.Ratio,
    "screen": screen.Screens,
    "stated": base.Stated,
}
TABLES = ("diagnoses", "procedures", "places", "drugs")
_PACKAGE = files("delirium_fhir")


def _of_its_kind(data: Any, info: ValidationInfo) -> base.Mapping:
    kind = str(data.get("kind", "")) if isinstance(data, dict) else ""
    if kind not in KINDS:
        raise ValueError(not_one_of("kind", kind, KINDS))
    return KINDS[kind].model_validate(data, context=info.context)


_File = dict[str, Annotated[base.Mapping, PlainValidator(_of_its_kind)]]


@dataclass(frozen=True)
class Mappings:
    cues: Dict[str, base.Mapping]
    systems: CodeSystems
    diagnoses: DiagnosisTable
    diagnosis_sets: frozenset[str]
    rows: Dict[str, Sequence[Row]]
    files: Sequence[File]

    @cached_property
    def phase(self) -> operation.Phase:
        phase = self.cues["phase"]
        assert isinstance(phase, operation.Phase)
        return phase

    @cached_property
    def screens(self) -> screen.Screens:
        screens = self.cues["delirium_screen"]
        assert isinstance(screens, screen.Screens)
        return screens

    @cached_property
    def procedures(self) -> ProcedureTable:
        return ProcedureTable(CodeTable(self.rows["procedures"]), self.systems, self.phase.surgical_categories)

    @cached_property
    def places(self) -> CodeTable:
        return CodeTable(self.rows["places"])

    def behind(self, cues: Iterable[str]) -> list[base.Mapping]:
        """The mappings of these cues, and of the cues that those read."""
        names = list(dict.fromkeys(cues))
        for name in names:
            names += [used for used in self.cues[name].uses() if used not in names]
        return [self.cues[name] for name in names]


def load_mappings(
    vocabulary: Vocabulary,
    own_mappings: Sequence[File] = (),
    own_value_sets: Sequence[File] = (),
    aliases: Dict[str, str] | None = None,
) -> Mappings:
    shipped = {PurePath(file.name).stem: file for file in read_folder(_PACKAGE / "value_sets", ".csv", ".yaml")}
    systems = read_code_systems(shipped["code_systems"], aliases or {})
    value_sets = [
        *own_value_sets,
        *(shipped[name] for name in TABLES),
    ]  # a site's rows come first, and so win
    rows: dict[str, list[Row]] = {name: [] for name in TABLES}
    for table, found in each(value_sets, partial(_read_value_set, systems=systems)):
        rows[table] += found
    words = Document.parse(shipped["diagnosis_words"]).to(dict[str, list[str]])
    patterns = {name: re.compile(rf"\b(?:{'|'.join(stems)})") for name, stems in words.items()}
    sets = frozenset(tag.strip("!?") for row in rows["diagnoses"] for tag in row.means)

    written: dict[str, Any] = {}
    cues: dict[str, base.Mapping] = {}

    def read(file: File) -> None:
        document = Document.parse(file)
        for cue, given in document.data.items():
            document.data[cue] = _merged(written.get(cue, {"cue": cue}), given)
        cues.update(document.to(_File, vocabulary=vocabulary, systems=systems, diagnosis_sets=sets))
        written.update(document.data)

    mapping_files = [*read_folder(_PACKAGE / "shipped", ".yaml"), *own_mappings]
    each(mapping_files, read)
    for name in vocabulary.keys() - cues.keys():
        unmapped = {"cue": name, "kind": "stated"}
        cues[name] = base.Stated.model_validate(unmapped, context={"vocabulary": vocabulary, "systems": systems})
    diagnoses = DiagnosisTable(CodeTable(rows["diagnoses"]), systems, patterns)
    return Mappings(cues, systems, diagnoses, sets, rows, [*mapping_files, *own_value_sets, *shipped.values()])


def _read_value_set(file: File, systems: CodeSystems) -> tuple[str, list[Row]]:
    name = PurePath(file.name).stem.lower()
    table = next((table for table in TABLES if name.startswith(table)), None)
    if table is None:
        raise BadFile(
            f"{file.name}: the name must say which table it adds to. Start it with one of: {', '.join(TABLES)}."
        )
    return table, read_rows(file, systems)


def _merged(earlier: Any, later: Any) -> Any:
    """A later file adds to lists and tables and replaces single values. A new `kind` starts afresh."""
    if isinstance(earlier, list) and isinstance(later, list):
        return [*later, *earlier]  # in this order, a fault's position is its position in the later file
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    if earlier.get("kind") not in (None, "phase", "screen", later.get("kind", earlier.get("kind"))):
        earlier = {"cue": earlier["cue"]}
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}
