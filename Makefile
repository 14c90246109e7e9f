PYTHON ?= python3
BIN := .venv/bin
GENRE ?= adventure
OUTPUT ?= film.mp4
STUBS ?= .

.PHONY: install film test test-cluster lint bench load deploy stubs

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[sample,dev]"
	touch $@

# The shell reads these from its environment, so that quotes and spaces in them stay text.
export FOOTAGE GENRE SCRIPT OUTPUT

film: install
	$(if $(FOOTAGE),,$(BIN)/plotreel sample sample)
	$(BIN)/plotreel make --footage "$(if $(FOOTAGE),$$FOOTAGE,sample)" \
		$(if $(SCRIPT),--script "$$SCRIPT",--genre "$$GENRE") -o "$$OUTPUT"

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder --durations 10

# The programs that the tests use if they find them, from conda-forge.
.tools/installed:
	if command -v micromamba >/dev/null; then micromamba create --quiet --yes --prefix "$(CURDIR)/.tools" \
		--channel conda-forge buf grpcurl etcd kubernetes-client kubernetes-server postgresql seaweedfs && touch $@; fi

test-cluster: install .tools/installed
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/pytest tests/cluster

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

bench: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	for part in film doors indexing retrieval search plots rendering studio synth; do $(BIN)/python benchmarks/$$part.py || exit 1; done

load: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[load]"
	$(BIN)/python benchmarks/load.py

deploy: install
	PATH="$(abspath $(BIN)):$$PATH" deploy/deploy.sh

stubs:
	PATH="$(abspath $(BIN)):$$PATH" python -m grpc_tools.protoc -I proto --python_out=$(STUBS) \
		--grpc_python_out=$(STUBS) --mypy_out=quiet:$(STUBS) --mypy_grpc_out=quiet:$(STUBS) proto/plotreel/v1/*.proto
