PYTHON ?= python3
BIN := .venv/bin
PEERS := tests/peers/node_modules/.package-lock.json

.PHONY: demo test check bench verify generated

demo: .venv/installed
	$(BIN)/delirium-cds demo $(if $(PORT),--port $(PORT))

# Other people's servers and clients come from npm. Without it, the tests that need them skip.
test: .venv/installed $(if $(shell command -v npm),$(PEERS))
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks

verify: check test bench

# The sample patients and the reference pages. A test fails when they are stale.
generated: .venv/installed
	$(BIN)/python -m tools.build_samples
	$(BIN)/python -m tools.build_docs

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(PEERS): tests/peers/package-lock.json
	cd tests/peers && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
