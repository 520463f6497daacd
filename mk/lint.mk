# Formatters and linters.
# The students' files that the tests hand in are data.
FILES ?= $(filter-out tests/cli/kernels/%,\
    $(shell find include src tests bench scripts deploy .ci -type f 2>/dev/null))
C_FILES = $(filter %.c %.h %.cu %.cuh,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))
SHELL_FILES = $(filter %.sh %.sbatch .ci/run,$(FILES))

# Runs the command $1 on the files $2, where there are any.
on_files = $(if $2,$(Q)$1 $2,@:)

TIDY_C_FLAGS := $(HOST_FLAGS) $(CUDA_INCLUDES)
TIDY_CUDA_FLAGS := -x cuda -std=c++17 --cuda-host-only -nocudalib -Wno-unknown-cuda-version \
    --cuda-path=$(abspath $(dir $(realpath $(NVCC)))..) $(CUDA_INCLUDES:%/include=%/include/cccl) \
    -I$(TOOLS)/include -D_CG_CLUSTER_INTRINSICS_AVAILABLE $(INCLUDES) $(WARNINGS)

.PHONY: lint lint-tools lint-format lint-python lint-types lint-shell lint-layers format
lint: lint-tools
	+$(Q)$(if $(filter file,$(origin FILES)),$(PARALLEL_MAKE),$(MAKE)) --keep-going --output-sync \
	    lint-format lint-python lint-types lint-shell lint-layers \
	    $(addprefix tidy/,$(filter %.c %.cu,$(FILES)))
	@echo 'lint: clean'

lint-tools:
	$(Q)$(SETUP) test-packages lint-packages python-test python-lint

lint-format:
	$(call on_files,$(VENV)/clang-format --dry-run --Werror,$(C_FILES))
	$(call on_files,$(VENV)/ruff format --quiet --diff,$(PYTHON_FILES))

lint-python:
	$(call on_files,$(VENV)/ruff check --quiet,$(PYTHON_FILES))

lint-types:
	$(call on_files,$(VENV)/mypy --no-error-summary,$(TYPED_FILES))

lint-shell:
	$(call on_files,shellcheck,$(SHELL_FILES))

lint-layers: $(SIM_OBJECTS)
	$(Q)$(PYTHON) scripts/check_layers.py --objects $(BUILD)/sim

tidy/%.c: FORCE
	$(Q)clang-tidy-22 --quiet $*.c -- $(TIDY_C_FLAGS) $(if $(filter tests/%,$*),$(SIM_DEFINES))

# clang includes this cuRAND header in every .cu file, and a minimal toolkit has no cuRAND.
$(TOOLS)/include/curand_mtgp32_kernel.h:
	@mkdir -p $(@D) && touch $@

# The analyser spends its whole budget on each instance of a kernel's template, so that is smaller.
tidy/%.cu: $(TOOLS)/include/curand_mtgp32_kernel.h FORCE
	$(Q)clang-tidy-22 --quiet $*.cu -- $(TIDY_CUDA_FLAGS) -Xclang -analyzer-config -Xclang max-nodes=40000

format:
	$(Q)$(SETUP) python-lint
	$(call on_files,$(VENV)/clang-format -i,$(C_FILES))
	$(call on_files,$(VENV)/ruff check --quiet --select I --fix,$(PYTHON_FILES))
	$(call on_files,$(VENV)/ruff format --quiet,$(PYTHON_FILES))
