# 3.14 comes first, since GUDHI, which the tests compare with, has no build for 3.15.
CANDIDATES := python3.14 python3 python3.15
IS_SUITABLE := -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null
PYTHON ?= $(shell for p in $(CANDIDATES); do $$p $(IS_SUITABLE) && echo $$p && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install -q --python $(BIN)/python

.PHONY: demo test

demo: .venv/.installed
	$(BIN)/graphshape demo

test: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2 --dist loadfile

$(BIN)/uv:
	@$(or $(PYTHON),false) $(IS_SUITABLE) || { \
		echo "graphshape needs Python 3.14 or later, with its venv module, and none was found."; \
		echo "Install it from https://www.python.org/downloads/ or with 'uv python install 3.14'."; \
		echo "If it is installed already, name it: make $(or $(MAKECMDGOALS),demo) PYTHON=/path/to/python"; \
		exit 1; } >&2
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -q uv

.venv/.installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) -e .
	touch $@

.venv/.installed-test: pyproject.toml | $(BIN)/uv
	$(INSTALL) -e ".[test]"
	touch $@ .venv/.installed
