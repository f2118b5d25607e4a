"""A site's source of records, and a ward's census from it."""

from datetime import UTC, datetime

from delirium_cds.settings import Ward
from delirium_cds.site import Site
from delirium_fhir.census import Census, Source, csv_census, group_census, list_census, location_census
from delirium_fhir.chart import SEARCHES
from delirium_fhir.sources.backend import Credentials, ServerSource, SigningKey, patient_session
from delirium_fhir.sources.folder import FolderSource
from delirium_rules.files import File


def _scopes(site: Site, write_back: bool) -> list[str]:
    census = [
        kind for kind in ("Location", "Group", "List") if any(getattr(w, kind.lower()) for w in site.settings.wards)
    ]
    read = ["Patient", *SEARCHES, "MedicationRequest", "Medication", *census]
    return [f"system/{kind}.rs" for kind in read] + ["system/RiskAssessment.crus", "system/Flag.crus"] * write_back


def open_server(site: Site) -> ServerSource | None:
    fhir, credentials = site.settings.fhir, None
    if not fhir or not fhir.base_url:
        return None
    if fhir.auth and fhir.auth.kind == "smart_backend":
        auth = fhir.auth
        key = SigningKey.read(File.read(site.path(auth.private_key_file or "")), auth.kid)
        scopes = auth.scopes or _scopes(site, fhir.write_back)
        credentials = Credentials(fhir.base_url, auth.client_id or "", key, scopes, auth.token_url)
    return ServerSource(fhir.base_url, [fhir.base_url], patient_session(fhir.connections), credentials=credentials)


def open_source(site: Site) -> Source:
    site.require("fhir", to="read patients")
    assert site.settings.fhir
    return open_server(site) or FolderSource.read(site.path(site.settings.fhir.folder or ""))


def take_census(site: Site, ward: Ward, source: Source, now: datetime) -> tuple[Census, datetime]:
    """The census, and the age of the oldest thing that the screen will rest on."""
    as_of = source.taken_at(now)
    if ward.csv:
        path, fhir = site.path(ward.csv), site.settings.fhir
        census = csv_census(source, File.read(path), [ward.title, ward.id], fhir.identifier_system if fhir else None)
        return census, min(as_of, datetime.fromtimestamp(path.stat().st_mtime, UTC))
    if ward.list:
        return list_census(source, ward.list), as_of
    if ward.group:
        return group_census(source, ward.group, now, site.setup), as_of
    return location_census(source, ward.location or "", now, site.setup), as_of
