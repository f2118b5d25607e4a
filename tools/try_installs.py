"""Installs the product as its users do, outside the checkout and with no extras, and gets a card from the demo.

python -m tools.try_installs PYTHON...
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from tests.support.hospital import request_for, today, topics
from tests.support.programs import ROOT, free_port, running, wait_until


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


def try_install(python, source, scratch):
    with TemporaryDirectory(dir=scratch) as folder:
        run(python, "-m", "venv", "--without-pip", folder, cwd=folder)
        pip = (sys.executable, "-m", "pip", "--python", f"{folder}/bin/python")
        run(*pip, "install", "-q", "--no-compile", "-c", ROOT / "constraints.txt", source, cwd=folder)
        command, port = f"{folder}/bin/delirium-cds", free_port()
        run(command, "init", "site", cwd=folder)
        run(command, "check", "--site", "site", cwd=folder)
        with running([command, "demo", "--port", port], cwd=folder):
            url = f"http://127.0.0.1:{port}"
            wait_until(lambda: requests.get(f"{url}/readyz", timeout=120).ok, 120)
            for page in ("wards/4-west", "ehr", "rules/hu_2022", "static/style.css"):
                requests.get(f"{url}/{page}", timeout=60).raise_for_status()
            request = request_for(today().assessed(asa=3).order())
            answer = requests.post(f"{url}/cds-services/delirium-patient-view", json=request, timeout=60).json()
            assert topics(answer["cards"])[-1] == "deliriumAtRisk", answer
    print(f"The demo runs on {python} from {source}.")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        run(
            sys.executable, "-m", "build", "--quiet", "--outdir", scratch, ROOT, cwd=scratch
        )  # sdist, then wheel from it
        for python in sys.argv[1:]:
            for source in (next(Path(scratch).glob("*.whl")), f"git+{ROOT.resolve().as_uri()}"):
                try_install(python, source, scratch)
