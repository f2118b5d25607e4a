"""Records from Bundles, single resources and NDJSON, gzipped or not, and from folders of them."""

import gzip
import zlib
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from delirium_fhir.chart import SEARCHES
from delirium_fhir.decoding import NotFhir, Page, decode
from delirium_fhir.record import Record, latest_versions, names_someone
from delirium_fhir.resources import Clinical, Location, Medication, Patient, Resource, Untyped
from delirium_rules.files import BadFile

_LINES = (".ndjson", ".jsonl")


def _kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def find_files(paths: Iterable[Path]) -> list[Path]:
    found = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        visible = (p for p in path.rglob("*") if not any(s.startswith(".") for s in p.relative_to(path).parts))
        inside = sorted(p for p in visible if _kind(p) in (".json", *_LINES) and p.is_file())
        if not inside:
            raise BadFile(f"{path}: this folder holds no .json or .ndjson files.")
        found += inside
    return list(dict.fromkeys(found))


def read_pages(path: Path) -> Iterator[Page]:
    place = str(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if _kind(path) not in _LINES:
                yield decode(file.read().removeprefix(BOM_UTF8))
                return
            for number, line in enumerate(file, 1):
                place = f"{path}:{number}"
                if line := line.removeprefix(BOM_UTF8).strip():
                    yield decode(line)
    except NotFhir as error:
        hint = (
            "Each line must be one resource"
            if _kind(path) in _LINES
            else "A file of one resource a line is named .ndjson"
        )
        raise BadFile(f"{place}: {error}. Expected FHIR R4 JSON in UTF-8. {hint}.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise BadFile(f"{path}: cannot be read: {getattr(error, 'strerror', None) or 'damaged gzip data'}.") from None


@dataclass
class Extract:
    """The resources of many patients, sorted by whose they are."""

    patients: list[Patient] = field(default_factory=list)
    by_subject: dict[str, list[Resource]] = field(default_factory=lambda: defaultdict(list))
    anyones: list[Resource] = field(default_factory=list)
    shared: dict[str, Resource] = field(default_factory=dict)
    doubts: list[tuple[set[str], dict[str, str], str | None]] = field(default_factory=list)
    """For each doubtful page: whose it is (if no one's, everyone's), what it lacks, and the link that settles it."""
    pages_seen: set[str | None] = field(default_factory=set)

    def add(self, page: Page) -> None:
        subjects, strays = set[str](), []
        for resource in page.resources:
            if isinstance(resource, Clinical) and resource.subject and (key := resource.subject.key):
                self.by_subject[key].append(resource)
                subjects.add(key)
            elif isinstance(resource, Patient):
                resource.id = resource.id or Record(resource, ()).id or f"unnamed-{len(self.patients) + 1}"
                self.patients.append(resource)
                subjects.add(resource.key)
            elif isinstance(resource, Location | Medication):
                self.shared |= dict.fromkeys(resource.keys, resource)
            elif isinstance(resource, Clinical | Untyped):
                strays.append(resource)
        # What names no patient may be that of anyone in its Bundle, or, outside one, of anyone at all.
        for owner in [self.by_subject[key] for key in subjects] or [self.anyones] if strays else ():
            owner += strays
        this, following = page.links.get("self"), page.links.get("next")
        self.pages_seen.add(f"self {this}")
        self.pages_seen.add(f"next {following}")
        # A next page may be in another file, and so may the pages before a short last one.
        short = (page.total or 0) > len(page.resources) + page.skipped
        settled_by = f"self {following}" if following else f"next {this or '?'}" if short else None
        if page.problem or settled_by:
            kinds = {type(resource).__name__ for resource in page.resources}
            kinds = kinds if len(kinds) == 1 and kinds <= SEARCHES.keys() else set(SEARCHES)
            why = dict.fromkeys(kinds, page.problem or "has results that are not among the files")
            self.doubts.append((subjects, why, None if page.problem else settled_by))

    def records(self) -> Iterator[Record]:
        copies: dict[str, list[Patient]] = defaultdict(list)
        for patient in self.patients:
            copies[patient.key].append(patient)
        known = {key for patient in self.patients for key in patient.keys}
        unplaced = [found for key, found in self.by_subject.items() if key not in known]
        anyones = self.anyones + [r for found in unplaced for r in found if _could_be_anyones(r)]
        doubts = [(whose, why) for whose, why, page in self.doubts if page not in self.pages_seen]
        for versions in copies.values():
            keys = dict.fromkeys(key for patient in versions for key in patient.keys)
            incomplete = {
                k: v for whose, why in doubts if not whose or not whose.isdisjoint(keys) for k, v in why.items()
            }
            own = [resource for key in keys for resource in self.by_subject.get(key, ())]
            yield Record(_one_of(versions), own + anyones, incomplete=incomplete, shared=self.shared, aliases=keys)

    def orphans(self) -> int:
        """How many resources are about patients who have no Patient resource here."""
        known = {key for patient in self.patients for key in patient.keys}
        return sum(len(found) for key, found in self.by_subject.items() if key not in known)


def _could_be_anyones(resource: Resource) -> bool:
    return isinstance(resource, Clinical) and not names_someone(resource.subject)


def _one_of(copies: list[Patient]) -> Patient:
    patient, *rivals = latest_versions(copies)
    if any(rival.birth_date != patient.birth_date for rival in rivals):
        patient.birth_date, patient.faults = None, (*patient.faults, "birthDate")
    return patient


def read_extract(paths: Iterable[Path]) -> Extract:
    extract = Extract()
    for path in find_files(paths):
        for page in read_pages(path):
            extract.add(page)
    return extract
