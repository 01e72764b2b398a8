PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true
export MLFLOW_MODEL_CATALOG_URI :=

# The lock pins everything, and pip takes from it only what it is asked for.
INSTALL := "$(BIN)/python" -m pip install --constraint requirements.lock
PLATFORMS := x86_64-manylinux_2_28 x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc
LOCK := requirements.lock

.PHONY: all test originals ui lint bench lock wheels

all: .venv/installed | .git  ## Regenerate and check everything
	"$(BIN)/dvc" repro

test: .venv/installed-test  ## Run the tests
	"$(BIN)/pytest" -n logical --dist loadfile --no-loadscope-reorder

originals: .venv/installed | .git  ## Download the original data, then regenerate and check
	"$(BIN)/chalklab" fetch
	"$(BIN)/dvc" repro

ui: .venv/installed  ## Open MLflow's pages, with its telemetry off
	MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false "$(BIN)/mlflow" ui --workers 1

lint: .venv/installed-lint
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: .venv/installed-bench  ## Time Chalklab beside its peers; TOPICS="text pipeline" picks some
	"$(BIN)/python" -m benchmarks $(TOPICS)

lock: | .venv/bin/uv  ## After a change to the dependencies
	"$(BIN)/uv" pip compile --universal --python-version 3.11 --extra dev --extra slurm \
		--no-header --no-annotate pyproject.toml -o requirements.lock

# ANTLR's runtime, which Hydra needs, is plain Python and has no wheel anywhere.
wheels: | .venv/bin/uv  ## Check that no laptop needs a compiler to install the lock
	@set -e; for platform in $(PLATFORMS); do for python in 3.11 3.12 3.13; do \
		echo "Wheels for $$platform, Python $$python"; \
		MACOSX_DEPLOYMENT_TARGET=13.0 "$(BIN)/uv" pip compile --quiet --no-deps "$(LOCK)" \
			--python-platform $$platform --python-version $$python \
			--only-binary :all: --no-binary antlr4-python3-runtime > /dev/null; \
	done; done

.venv/installed: requirements.lock pyproject.toml | .venv/bin/pip
	@echo "Installing Chalklab and its libraries into .venv. The first time takes a few minutes."
	$(INSTALL) pip
	$(INSTALL) --build-constraint requirements.lock --editable .
	"$(BIN)/python" -m compileall -q src
	@touch $@

.venv/installed-%: .venv/installed
	@echo "Installing the tools for make $*."
	$(INSTALL) --build-constraint requirements.lock --editable ".[$*]"
	@touch $@

.venv/bin/uv: | .venv/bin/pip
	$(INSTALL) uv

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("Chalklab needs Python 3.11 to 3.13. Try: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv

# DVC needs a repository, and a ZIP download has none.
.git:
	git init --quiet
