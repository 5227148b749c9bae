PYTHON ?= python3
SCRIPTS = $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN = .venv/$(SCRIPTS)
LOWEST = .venv-lowest/$(SCRIPTS)
LIVE = .venv-live/$(SCRIPTS)

.PHONY: demo test test-lowest test-live test-windows lint bench

demo: .venv/installed
	$(BIN)/pytest --ipu-artifacts=examples/build examples

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal

test-lowest: .venv-lowest/installed
	$(LOWEST)/pytest -n auto --dist worksteal

test-live: .venv-live/installed
	JAX_PLATFORMS=cpu $(LIVE)/pytest tests/live examples/model-zoo examples/jax-step

test-windows: .venv/installed-dev
	.ci/windows

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict pytest_ipuart
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings

bench: .venv/installed-dev .venv-vela/installed
	PATH="$$PATH:$(CURDIR)/.venv-vela/bin" $(BIN)/python -m benchmarks

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

.venv-lowest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	$(LOWEST)/python .ci/lowest.py > .venv-lowest/constraints.txt
	$(LOWEST)/python -m pip install --quiet --constraint .venv-lowest/constraints.txt \
		--editable ".[solve]" build hatchling hypothesis pytest-rerunfailures pytest-xdist
	touch $@

.venv-live/installed: pyproject.toml tests/live/requirements.txt $(wildcard examples/*/requirements.txt)
	$(PYTHON) -m venv --clear .venv-live
	$(LIVE)/python -m pip install --quiet --editable . --requirement tests/live/requirements.txt
	touch $@

.venv-vela/installed: tests/live/requirements.txt
	$(PYTHON) -m venv --clear .venv-vela
	.venv-vela/bin/python -m pip install --quiet $$(grep ^ethos-u-vela $<)
	touch $@
