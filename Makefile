# PyMC 6 needs Python 3.12 or newer. uv finds one, or fetches one; it is installed here if absent.
UV := $(shell command -v uv >/dev/null && uv --version >/dev/null 2>&1 && echo uv || echo .tools/bin/uv)
PYENV_VERSIONS := $(shell pyenv versions --bare 2>/dev/null | grep '^3\.' | sort -rV | paste -sd: -)
BIN := .venv/bin

.PHONY: install demo test test-slow lint examples wheel lowest benchmarks

install: .venv/installed

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv

# uv sees pyenv's Pythons only when they are enabled.
.venv/installed: pyproject.toml | $(filter .tools/%,$(UV))
	test -x $(BIN)/python || PYENV_VERSION=$(PYENV_VERSIONS) $(UV) venv --quiet --python '>=3.12,<3.14' .venv
	$(UV) pip install --quiet --compile-bytecode --python .venv --editable '.[dask,numpyro]' --group dev
	touch $@

demo: install
	$(BIN)/bayesrank simulate racing --players 60 --games 20 --matchmaking random \
		--effects booster=0.8,tyres=0.3,paint=0 --seed 1 > .venv/league.csv
	$(BIN)/bayesrank fit .venv/league.csv --formula 'booster + tyres + paint' --seed 1

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# The tests that compile a model of their own, or fit large public data.
test-slow: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -m slow --numprocesses 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The notebooks, and the examples in the manual and the docstrings.
examples: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -m examples --numprocesses 2 tests/examples

wheel: install
	.ci/wheel $(UV)

# On Python 3.12, the oldest that is supported, where there is one.
lowest: install
	.ci/lowest $(UV) $$(PYENV_VERSION=$(PYENV_VERSIONS) $(UV) python find --system 3.12 2>/dev/null)

benchmarks: install
	$(UV) pip install --quiet --python .venv --group benchmarks
	$(BIN)/python -m tests.benchmarks $(CASES)
