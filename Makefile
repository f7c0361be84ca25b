# Every target sets up what it needs: a virtual environment and, where one is used, a Redis server.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
unexport PYTHONDONTWRITEBYTECODE  # or every process of a test would parse its libraries again
export PATH := $(BIN):$(PATH):$(abspath $(VENV))/redis/bin

.PHONY: demo test test-slow lint format bench chaos chaos-s3 chaos-lake pictures oldest redis clean

demo: $(VENV)/.run redis
	$(BIN)/sichuan generate demo/boards.parquet --count 1000000 --solvable 0.6 --overwrite
	$(BIN)/sichuan solve demo/boards.parquet -o demo/out --engine celery --overwrite

test: $(VENV)/.test redis
	$(BIN)/pytest -n 4 --dist worksteal -m "not slow" $(ARGS)

# Long faults, memory limits, containers, installs from a wheel and from git, and a plain CPU.
test-slow: $(VENV)/.test redis
	$(BIN)/pytest -n 2 --dist loadgroup -m slow $(ARGS)

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: $(VENV)/.test redis
	$(BIN)/python benchmarks/run.py $(ARGS)

chaos: $(VENV)/.test redis
	PYTHONPATH=tests $(BIN)/python -m support.chaos $(ARGS)

chaos-s3: $(VENV)/.test
	PYTHONPATH=tests $(BIN)/python -m support.nights $(ARGS)

chaos-lake: $(VENV)/.test
	PYTHONPATH=tests $(BIN)/python -m support.lake $(ARGS)

pictures: $(VENV)/.test
	$(BIN)/sichuan explain 'DBA/C*A/CDB' --svg docs/board.svg
	$(BIN)/python scripts/screenshot.py docs/report.png

# The tests, on the oldest version of each library that pyproject.toml allows.
oldest:
	mkdir -p build
	$(PYTHON) scripts/oldest.py > build/oldest.txt
	PIP_CONSTRAINT=$(abspath build/oldest.txt) $(MAKE) test VENV=build/oldest

redis: | $(BIN)/python
	@sh scripts/ensure-redis.sh "$(abspath $(VENV))/redis"

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade pip

# Python compiles each module when it is first imported, and most never are.
install = $(BIN)/pip install --quiet --no-compile --editable '.$(1)'

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(call install,)
	@touch $@

$(VENV)/.test: pyproject.toml | $(BIN)/python
	$(call install,[test])
	@touch $@ $(VENV)/.run

$(VENV)/.lint: pyproject.toml | $(BIN)/python
	$(call install,[lint])
	@touch $@

clean:
	rm -rf $(VENV) build demo dist src/*.egg-info .*_cache
