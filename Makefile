PYTHON ?= python3
DEV := .venv
DEMO := .venv-demo
BENCH := .venv-bench

.PHONY: demo test lint bench

demo: $(DEMO)/installed
	mkdir -p demo
	$(DEMO)/bin/python examples/make_table.py demo/swing.csv
	$(DEMO)/bin/sincfit fit demo/swing.csv -o demo/fitted.csv --plot demo/fit.png
	$(DEMO)/bin/sincfit simulate lorenz --noise 10% --random -o demo/lorenz.csv
	$(DEMO)/bin/sincfit discover demo/lorenz.csv --plot demo/equations.png

test: $(DEV)/installed
	OMP_NUM_THREADS=1 $(DEV)/bin/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: $(DEV)/installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/lint-imports --no-cache
	$(DEV)/bin/mypy

bench: $(BENCH)/installed
	$(BENCH)/bin/python benchmarks/run.py

$(DEV)/installed: EXTRAS = [dev]
$(BENCH)/installed: EXTRAS = [bench]
%/installed: pyproject.toml constraints-dev.txt
	$(PYTHON) -m venv $*
	$*/bin/pip install -q -c constraints-dev.txt -e ".$(EXTRAS)"
	touch $@
