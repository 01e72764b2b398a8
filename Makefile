PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true
export MLFLOW_MODEL_CATALOG_URI :=

.PHONY: all test originals ui lint bench lock

all: .venv/installed | .git  ## Regenerate and check everything
	"$(BIN)/dvc" repro

test: .venv/installed  ## Run the tests
	"$(BIN)/pytest" -n auto --dist loadfile

originals: .venv/installed | .git  ## Download the original data, then regenerate and check
	"$(BIN)/chalklab" fetch
	"$(BIN)/dvc" repro

ui: .venv/installed  ## Open MLflow's pages, with its telemetry off
	"$(BIN)/mlflow" ui

lint: .venv/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: .venv/installed  ## Time Chalklab beside its peers; TOPICS="text pipeline" picks some
	"$(BIN)/pip" install --quiet --no-build-isolation --constraint requirements.lock --editable ".[bench]"
	"$(BIN)/python" -m benchmarks $(TOPICS)

lock:  ## After a change to the dependencies
	"$(BIN)/uv" pip compile --universal --python-version 3.11 --extra dev --extra slurm \
		--no-header --no-annotate pyproject.toml -o requirements.lock

.venv/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("Chalklab needs Python 3.11 to 3.13. Try: make PYTHON=python3.13")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --no-deps --requirement requirements.lock
	"$(BIN)/python" -m pip install --quiet --no-deps --no-build-isolation --editable .
	"$(BIN)/python" -m compileall -q src
	touch $@

# DVC needs a repository, and a ZIP download has none.
.git:
	git init --quiet
