PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0

.PHONY: demo test

demo: .venv/.installed
	$(BIN)/graphshape demo

test: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q

# PyPI's torch for Linux brings gigabytes of CUDA, so a CPU build is asked for by name: from pip's
# configured sources if they hold one, else from PyTorch's own index. On macOS there is only one.
.venv/.torch:
	$(PYTHON) -m venv .venv
ifeq ($(shell uname -s),Linux)
	$(BIN)/pip install -q "$(TORCH)+cpu" 2>/dev/null || \
		$(BIN)/pip install -q "$(TORCH)" --index-url https://download.pytorch.org/whl/cpu
else
	$(BIN)/pip install -q "$(TORCH)"
endif
	touch $@

.venv/.installed: pyproject.toml .venv/.torch
	$(BIN)/pip install -q -e .
	touch $@

.venv/.installed-test: pyproject.toml .venv/.torch
	$(BIN)/pip install -q -e ".[test]"
	touch $@ .venv/.installed
