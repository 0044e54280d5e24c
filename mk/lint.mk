# `make lint` runs every check, and goes on after one fails. Each is also a target of its own, and
# `make lint-tidy C_FILES=...` narrows the slow one.

# Files that match the patterns in $1 and that git tracks, or would.
sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $1))

C_FILES = $(call sources,'*.c' '*.h')
PYTHON_SOURCES = $(call sources,'*.py' ':!tests') tests/lint/check_includes.py
SHELL_SCRIPTS = $(call sources,'*.sh' '*.bash' .ci/run)

# Debian 12 has no ruff.
RUFF_VERSION := 0.17.8
RUFF_VENV := $(BUILD)/ruff-$(RUFF_VERSION)
RUFF := $(RUFF_VENV)/bin/ruff

LINTS := lint-format lint-includes lint-rtl lint-ruff lint-mypy lint-shell lint-js lint-tidy

.PHONY: lint format $(LINTS)

lint:
	@packaging/install-packages.sh build test lint
	@$(MAKE) --keep-going $(LINTS)

format:
	@packaging/install-packages.sh lint
	@$(MAKE) $(RUFF)
	@clang-format -i $(C_FILES)
	@$(RUFF) check --quiet --select I --fix
	@$(RUFF) format --quiet

$(RUFF):
	/usr/bin/python3 -m venv $(RUFF_VENV)
	$(RUFF_VENV)/bin/pip install --quiet ruff==$(RUFF_VERSION)

announce = @printf '  %-6s %s\n' LINT $(@:lint-%=%);

lint-format:
	$(announce) clang-format --dry-run --Werror $(C_FILES)

lint-includes:
	$(announce) /usr/bin/python3 tests/lint/check_includes.py $(C_FILES)

lint-ruff: $(RUFF)
	$(announce) $(RUFF) check --quiet && $(RUFF) format --quiet --diff

lint-mypy:
	$(announce) /usr/bin/python3 -m mypy --no-error-summary $(PYTHON_SOURCES)

lint-shell:
	$(announce) shellcheck $(SHELL_SCRIPTS)

# TypeScript's compiler checks plain JavaScript too; Debian 12's ESLint is too old for the syntax.
lint-js:
	$(announce) tsc --project dashboard/lint

# Headers are checked through the files that include them. Without carets, clang does not count
# aloud the warnings that it hid in system headers; clang-tidy's own reports keep theirs.
lint-tidy: $(PROTO_HEADERS)
	$(announce) printf '%s\n' $(filter %.c,$(C_FILES)) | \
		xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- $(PREPROCESS) \
		-Iagents/rl/include -fno-caret-diagnostics
