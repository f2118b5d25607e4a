"""What site.yaml may say. Each setting's docstring is its entry in docs/settings.md."""

from ipaddress import ip_address
from typing import Annotated, Any, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from delirium_hooks.advice import OrderCode
from delirium_rules.files import Model, not_one_of
from delirium_rules.rulebook import Role
from delirium_rules.vocabulary import CueName


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _secure(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.port == 0:
        raise ValueError("expected an address such as https://ehr.example.org/fhir, without a user name.")
    if parts.scheme == "http" and not _is_loopback(parts.hostname):
        raise ValueError("plain http is accepted for loopback addresses only. Use https.")
    return url


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        zones = [zone for zone in sorted(available_timezones()) if name.rpartition("/")[2][:3].lower() in zone.lower()]
        raise ValueError(not_one_of("time zone", name, zones[:20] or ["UTC", "Europe/Berlin"])) from None
    return name


def _origin(url: str) -> str:
    if urlsplit(url).path:
        raise ValueError("an origin has no path. Write it as https://host or https://host:port.")
    return url.lower()


Url = Annotated[str, AfterValidator(_secure)]
BaseUrl = Annotated[Url, AfterValidator(lambda url: url.rstrip("/"))]
Positive = Annotated[float, Field(gt=0, le=100_000)]


class Section(Model):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ClientSettings(Section):
    issuer: str
    """The `iss` of the client's JWTs."""
    jwks_file: str | None = None
    """A file with its public keys, as a JWK Set."""
    jwks_url: Url | None = None
    """Or where it publishes them. They are fetched again every 10 minutes, and when a new `kid` appears."""
    fhir_servers: tuple[BaseUrl, ...] = ()
    """The only places that its calls may make us fetch from."""
    audiences: tuple[str, ...] = ()
    """Further `aud` values to accept, for a client such as Epic that sends one value to every endpoint."""
    tenant: str | None = None
    """If set, the `tenant` claim must equal it."""

    @model_validator(mode="after")
    def _one_key_source(self) -> Self:
        if bool(self.jwks_file) == bool(self.jwks_url):
            raise ValueError("give the client's public keys as either jwks_file or jwks_url.")
        return self


class Settings(Section):
    public_url: BaseUrl | None = None
    """Where clients reach the service. The JWT audience is built from it. Needed to serve."""
    time_zone: Annotated[str, AfterValidator(_zone)] = "UTC"
    """For dates without a time, ages, and what people read."""
    database_url: Annotated[str, Field(pattern=r"^(sqlite:///[^:]|postgres(ql)?(\+psycopg)?://)")] = (
        "sqlite:///delirium-cds.db"
    )
    """`sqlite:///FILE` or `postgresql://USER@HOST/NAME`. Give a password in `PGPASSWORD` or `~/.pgpass`."""
    clients: tuple[ClientSettings, ...] = ()
    """The EHRs that may call. Needed to serve."""
    cors_origins: tuple[Annotated[BaseUrl, AfterValidator(_origin)], ...] = ()
    """The web origins from which a browser may call."""
    deadline_seconds: Positive = 1.5
    """How long a hook call may take. Data that is later than this becomes a gap."""
    override_hours: Positive = 24
    """How long an overridden card stays away."""
    silent: bool = False
    """Assess and store, but show nothing."""
    retention_days: Positive | None = None
    """What `audit prune` keeps. Without it, nothing is ever deleted."""
    rules: dict[str, Role] = {}
    """Each rule's role: `deciding`, `supporting`, `silent` or `off`. A rule of the site's own starts `off`."""
    must_be_known: tuple[CueName, ...] | None = None
    """Cues that must be exact before anyone is `not_flagged`.
    By default `cognitive_impairment`, `previous_delirium` and `hip_fracture`."""
    code_systems: dict[str, str] = {}
    """Local URLs of standard code systems, each with the standard URL."""
    orders: dict[str, OrderCode] = {}
    """The `system`, `code` and `display` of each order that cards suggest."""
    rxterms_file: str | None = None
    """NLM's RxTermsIngredients file, to recognise every RxNorm product."""

    @field_validator("clients")
    @classmethod
    def _distinct(cls, clients: tuple[ClientSettings, ...]) -> tuple[ClientSettings, ...]:
        if len({client.issuer for client in clients}) < len(clients):
            raise ValueError("two clients have the same issuer. List each once.")
        return clients

    @field_validator("orders")
    @classmethod
    def _known_orders(cls, orders: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        assert info.context is not None
        for name in orders.keys() - info.context["orders"]:
            raise ValueError(not_one_of("order", name, info.context["orders"]))
        return orders
