"""`check`: whether a site's files are sound."""

from pathlib import Path

from delirium_cds.site import load_site
from delirium_cds.web.live import read_clients
from delirium_rules.files import BadFile
from delirium_rules.loader import failed_examples


def check_site(folder: Path | None) -> None:
    site = load_site(folder)
    rulebook, clients = site.setup.rulebook, read_clients(site)
    if failures := list(failed_examples(rulebook)):
        raise BadFile(*failures)
    for name, role in rulebook.roles.items():
        print(f"ok  {name} ({role}): {len(rulebook.rules[name].examples)} examples pass")
    print(f"ok  {len(site.setup.mappings.cues)} cues, {len(site.drugs.classes)} drugs, {len(clients)} clients")
