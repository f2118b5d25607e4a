"""The examples in the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tools.build_docs import DOCS


def blocks(page):
    """Each fenced block's language, its name if it has one, and its text."""
    found = re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", (DOCS / page).read_text())
    return [(kind, name or "".join(re.findall(r"\A# (\S+\.yaml)\n", text)), text) for kind, name, text in found]


def shell(text, folder, **variables):
    environment = os.environ | variables | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    run = subprocess.run(["bash", "-ec", text], cwd=folder, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout
