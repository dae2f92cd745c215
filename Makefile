# Needs the Python of .python-version, with pip. Each target installs what it uses into .venv, at the pinned versions.
PYTHON ?= python$(shell cat .python-version)
GOAL ?= examples/quickstart/goal.md
BIN := $(CURDIR)/.venv/bin
PIP := "$(BIN)/python" -m pip --disable-pip-version-check
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.14 --no-header --no-annotate

.PHONY: run install test lint settings lock

run: install ## The quick example on the embedded model. GOAL=... names another goal; ARGS=... adds flags.
	"$(BIN)/ari" run "$(GOAL)" --offline $(ARGS)

install: .venv/.runtime

test: .venv/.dev ## ARGS=... goes to pytest.
	"$(BIN)/pytest" $(ARGS)

lint: .venv/.dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

settings: install ## Rewrite docs/settings.md from the settings model.
	"$(BIN)/python" docs/write_settings.py

lock: ## Bring the pins in line with pyproject.toml; needs uv. ARGS=--upgrade takes newer releases.
	$(COMPILE) $(ARGS) -o requirements/runtime.txt
	$(COMPILE) $(ARGS) --extra dev -c requirements/runtime.txt -o requirements/dev.txt

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit(1)' || { echo "ARI needs Python 3.14: make PYTHON=/path/to/python3.14"; false; }
	$(PYTHON) -m venv .venv || { rm -f $@; false; }

.venv/.runtime: requirements/runtime.txt pyproject.toml | .venv/pyvenv.cfg
	$(PIP) install --quiet -r requirements/runtime.txt
	$(PIP) install --quiet --no-deps -e .
	touch $@

.venv/.dev: .venv/.runtime requirements/dev.txt
	$(PIP) install --quiet -r requirements/dev.txt
	touch $@
