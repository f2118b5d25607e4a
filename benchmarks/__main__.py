"""Runs every benchmark, or those named: python -m benchmarks [NAME]..."""

import os
import platform
import sys
from importlib import import_module

NAMES = ["assessment", "overhead", "wards"]

print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
for name in sys.argv[1:] or NAMES:
    module = import_module(f"benchmarks.{name}")
    print(f"\n{module.__doc__.splitlines()[0]}\n")
    module.main()
