"""Writes constraints.txt: the installed version of everything that `.[dev]` needs."""

from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def needed(name, extras, seen):
    for extra in {"", *extras}:
        if (name, extra) not in seen:
            seen.add((name, extra))
            for line in distribution(name).requires or ():
                wanted = Requirement(line)
                if not wanted.marker or wanted.marker.evaluate({"extra": extra}):
                    needed(canonicalize_name(wanted.name), wanted.extras, seen)
    return seen


if __name__ == "__main__":
    names = sorted({name for name, _ in needed("delirium-cds", {"dev"}, set())} - {"delirium-cds"})
    lines = ["# The versions that the tests pass with. Written by `python -m tools.freeze`."]
    lines += [f"{name}=={distribution(name).version}" for name in names]
    (Path(__file__).parents[1] / "constraints.txt").write_text("\n".join(lines) + "\n")
