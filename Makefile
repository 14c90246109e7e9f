PYTHON ?= python3
PYTHON_VERSION := $(shell cat .python-version)
BIN := .venv/bin
UV := .uv/bin/uv
HAS_GPU := $(shell command -v nvidia-smi)
INSTALL := $(UV) pip install --compile-bytecode --python $(BIN)/python $(if $(HAS_GPU),,--excludes deploy/without-gpu.txt)
FOR_FILMS := ".[sample]"
ifneq ($(HAS_GPU),)
FOR_FILMS := ".[gpu,sample]"
endif
GENRE ?= adventure
OUTPUT ?= film.mp4
STUBS ?= .
# The sample's own.
CAST := $(if $(FOOTAGE),,--character "Juno, a young fox" --character "a bear" --seed 1)

.PHONY: install film test test-cluster lint bench load deploy stubs

install: .venv/with-everything

# From /, since pyenv would otherwise follow .python-version to a Python that may not be here yet.
$(UV):
	cd / && $(PYTHON) -m venv --clear "$(CURDIR)/.uv"
	.uv/bin/pip install --quiet uv

# uv fetches this Python if the machine lacks it. An environment of another version is replaced.
.venv/python-$(PYTHON_VERSION): | $(UV)
	$(UV) venv --quiet --clear --seed --python $(PYTHON_VERSION) .venv
	touch $@

# All that a film needs, with no compiler. With no GPU, torch comes without CUDA, if its own index can be reached.
.venv/for-films: .venv/python-$(PYTHON_VERSION) pyproject.toml | $(UV)
	UV_HTTP_RETRIES=0 $(INSTALL) --upgrade --torch-backend auto --editable $(FOR_FILMS) \
		|| $(INSTALL) --upgrade --editable $(FOR_FILMS)
	touch $@

# OpenTimelineIO is compiled, and its build would pick the first Python on the path.
.venv/with-everything: .venv/for-films | $(UV)
	CMAKE_ARGS="'-DPYTHON_EXECUTABLE=$(CURDIR)/$(BIN)/python'" $(INSTALL) --editable ".[all,dev]"
	touch $@

# The shell reads these from its environment, so that quotes and spaces in them stay text.
export FOOTAGE GENRE SCRIPT ABOUT OUTPUT

film: .venv/for-films
	$(if $(FOOTAGE),,$(BIN)/plotreel sample sample)
	$(BIN)/plotreel make --footage $(if $(FOOTAGE),"$$FOOTAGE",sample --library sample) \
		$(if $(SCRIPT),--script "$$SCRIPT",$(if $(ABOUT),--about "$$ABOUT",--genre "$$GENRE" $(CAST))) -o "$$OUTPUT"

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder --durations 10

# The programs that the tests use if they find them, from conda-forge.
.tools/installed:
	if command -v micromamba >/dev/null; then micromamba create --quiet --yes --prefix "$(CURDIR)/.tools" \
		--channel conda-forge buf grpcurl etcd kubernetes-client kubernetes-server postgresql seaweedfs && touch $@; fi

# The first test to need the pods waits while every model is fetched.
test-cluster: install .tools/installed
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/pytest tests/cluster -o faulthandler_timeout=900

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# MoviePy needs an old Pillow, so that baseline has an environment of its own.
.venv/moviepy: .venv/python-$(PYTHON_VERSION) | $(UV)
	$(UV) venv --quiet --clear --python $(BIN)/python $@
	$(UV) pip install --quiet --python $@/bin/python moviepy

bench: install .venv/moviepy
	for part in film doors indexing retrieval pictures search plots stories voices framing rendering studio synth; do $(BIN)/python benchmarks/$$part.py || exit 1; done

load: install
	$(INSTALL) --quiet --editable ".[load]"
	$(BIN)/python benchmarks/load.py

deploy: .venv/for-films
	PATH="$(abspath $(BIN)):$$PATH" deploy/deploy.sh

stubs:
	PATH="$(abspath $(BIN)):$$PATH" python -m grpc_tools.protoc -I proto --python_out=$(STUBS) \
		--grpc_python_out=$(STUBS) --mypy_out=quiet:$(STUBS) --mypy_grpc_out=quiet:$(STUBS) proto/plotreel/v1/*.proto
