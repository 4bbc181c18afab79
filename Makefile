PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test setup lint requirements

run: $(READY)
	$(BIN)/python manage.py serve $(if $(BIND),--bind $(BIND))

test: $(READY)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

setup: $(READY)

$(READY): requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name it with: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt
	touch $@

lint: $(READY)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r .ci/requirements.txt
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. Pins that still fit pyproject.toml are kept.
requirements:
	uv pip compile --quiet --universal --python-version 3.11 --custom-compile-command 'make requirements' \
		pyproject.toml --group test -o requirements.txt
	uv pip compile --quiet --universal --python-version 3.11 --custom-compile-command 'make requirements' \
		--group lint -c requirements.txt -o .ci/requirements.txt
