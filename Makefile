PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint pins

demo: .venv/installed
	$(BIN)/speechlens demo

test: .venv/installed .venv/browser
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Records the installed versions as the tested set.
pins:
	{ echo "# The tested versions of everything that pyproject.toml asks for. Rewrite with: make pins"; \
	  $(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//'; } > requirements.txt

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable ".[dev]"
	touch $@

# The browser tests use the system's Chromium or Chrome, or else Playwright's own.
.venv/browser: | .venv/installed
	command -v chromium chromium-browser google-chrome \
	  || { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -qq -y chromium; } \
	  || $(BIN)/playwright install chromium
	touch $@
