PYTHON ?= python3
BIN := .venv/bin
OLDEST := build/lower-bounds

.PHONY: run test lint lower-bounds windows libraries

run: .venv/installed libraries
	$(BIN)/rbfstudio $(FILE)

test: .venv/installed-dev libraries
	@$(BIN)/python -m compileall -q rbfstudio plugins
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist worksteal -rfEs

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests again, with every dependency at the oldest release that pyproject.toml allows.
lower-bounds: libraries
	$(PYTHON) -m venv --clear $(OLDEST)
	$(PYTHON) scripts/lower_bounds.py > $(OLDEST)/constraints.txt
	$(OLDEST)/bin/pip install --quiet --constraint $(OLDEST)/constraints.txt --editable '.[dev]'
	OPENBLAS_NUM_THREADS=1 $(OLDEST)/bin/pytest --numprocesses 2 --dist worksteal -rfEs

# The tests on Python for Windows, under Wine. To run only some: make windows TESTS=tests/cli
windows:
	@sh scripts/system-packages.sh wine
	OPENBLAS_NUM_THREADS=1 $(PYTHON) scripts/wine.py -m pytest --timeout 600 -rfEs $(TESTS)

libraries:
	@sh scripts/system-packages.sh qt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "RBF Studio needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh scripts/system-packages.sh venv
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[onnx]'
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
