BIN := .venv/bin

.PHONY: chat test check bench install

chat: install
	@$(BIN)/assistant chat

test: install
	$(BIN)/pytest -n 2 --dist loadgroup

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(if $(DATA),--data $(DATA))

install: .venv/installed

.venv/installed: pyproject.toml .python-version
	@sh scripts/install.sh
	@touch $@
