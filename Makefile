# The front door to the CMake build. README.md says what each target gives.
PREFIX ?= /usr/local
VENV ?= .venv
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
FUZZ_SECONDS ?= 600
export VENV

TOOLS := $(abspath $(VENV))/bin
C_FILES = $(shell find include src cli python examples tests -name '*.[ch]' -o -name '*.cpp')
WITH_PYTHON = -DCREDO_PYTHON=ON -DPython_EXECUTABLE=$(TOOLS)/python
STRICT = -DCREDO_TESTS=ON -DCREDO_WERROR=ON
SANITIZED = -DCREDO_TESTS=ON -DCMAKE_C_FLAGS_RELEASE=-O1 -DCMAKE_CXX_FLAGS_RELEASE=-O1

# $(call compile,folder,CMake options)
compile = cmake -S . -B $(1) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF \
	-DCMAKE_TARGET_MESSAGES=OFF $(2) && cmake --build $(1) --parallel $(JOBS)

.PHONY: all demo install wheel test test-build lint test-c test-sanitized test-python fuzz bench clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

all:
	@scripts/setup.sh build
	@$(call compile,build)

demo: all
	build/credo fit 'body_mass_g ~ flipper_length_mm + species * sex' examples/penguins.csv -o build/penguins.credo
	build/credo predict build/penguins.credo examples/new_penguins.csv --keep species,sex

install:
	@scripts/setup.sh build
	@$(call compile,build,-DCMAKE_INSTALL_PREFIX=$(abspath $(PREFIX)))
	cmake --install build

wheel:
	@scripts/setup.sh build wheel
	PATH="$(TOOLS):$$PATH" scripts/wheel.sh

test: lint test-c test-sanitized test-python

test-build:
	@scripts/setup.sh build wheel test
	@$(call compile,build,$(STRICT) $(WITH_PYTHON))

lint: test-build
	@clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter-out %.h tests/fuzz/% examples/%,$(C_FILES)) | xargs -P $(JOBS) -n 4 clang-tidy -p build --quiet --extra-arg=-fno-caret-diagnostics
	$(TOOLS)/ruff check .
	$(TOOLS)/ruff format --check .
	$(TOOLS)/mypy

test-c: test-build
	ctest --test-dir build --parallel $(JOBS) --output-on-failure

test-sanitized: test-build
	@$(call compile,build/asan,$(SANITIZED) -DCREDO_SANITIZE=address$(comma)undefined $(FUZZING))
	ctest --test-dir build/asan --parallel $(JOBS) --output-on-failure
	scripts/fuzz.sh build/asan -seed=1 -runs=5000
	@$(call compile,build/tsan,$(SANITIZED) -DCREDO_TESTS=OFF -DCREDO_SANITIZE=thread)

test-python: test-build
	PATH="$(TOOLS):$$PATH" PYTHONPATH=$(abspath build/python) $(TOOLS)/pytest --numprocesses $(JOBS) --dist loadgroup

fuzz: test-sanitized
	scripts/fuzz.sh build/asan -max_total_time=$(FUZZ_SECONDS)

bench:
	@scripts/setup.sh build wheel bench
	@$(call compile,build,$(WITH_PYTHON))
	@$(TOOLS)/python bench/run.py $(CASES)

clean:
	rm -rf build dist

comma := ,
FUZZING = -DCREDO_FUZZ=ON -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++
