# The test suites, and the measurements that need a GPU.

# Each tests/unit/test_NAME.c is a cmocka program, linked against the simulator's objects.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
CMOCKA := $(foreach d,$(UNPACKED_LIBRARIES),-L$d -Xlinker -rpath=$d) -lcmocka

$(BUILD)/sim/libgpubench.a: $(filter-out %/main.c.o,$(SIM_OBJECTS)) $(BUILD)/flags/sim-link
	$(Q)rm -f $@ && $(AR) rcs $@ $(LINKED)

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/sim/tests/unit/%.c.o $(BUILD)/sim/libgpubench.a | $(SIM_LIBRARIES)
	$(call say,LINK,$@)
	$(Q)$(CXX) $(SIM_LINK_FLAGS) -o $@ $(LINKED) $(JANSSON) $(CMOCKA) $(SYSTEM_LIBRARIES)

# Some toolkits lack nvml.h, so the test tools bring it.
NVML_HEADERS := $(wildcard $(TOOLS)/python/lib/python3*/site-packages/nvidia/cu13/include)
$(BUILD)/sim/tests/unit/test_declarations.c.o: private HOST_FLAGS += $(NVML_HEADERS:%=-idirafter %)

PYTEST = $(PYTHON) -m pytest -q $(PYTEST_FLAGS)
GPU_TEST_JOBS = $(shell echo $$(($(JOBS) < 8 ? $(JOBS) : 8)))

.PHONY: test test-tools test-programs unit-test sim-test gpu-test
# A second make does the building, so that it finds the libraries that the set-up brought.
test: test-tools
	+$(Q)$(PARALLEL_MAKE) test-programs $(LOCAL_BINARY)
	+$(Q)$(PARALLEL_MAKE) unit-test
	+$(Q)$(MAKE) sim-test
	+$(Q)$(if $(HAS_GPU),$(MAKE) gpu-test,echo 'No GPU here: the tests ran on the simulator only.')

test-tools:
	$(Q)$(SETUP) test-packages $(if $(filter $(VENV)/%,$(PYTHON)),python-test)

test-programs: $(BUILD)/gpubench-sim $(UNIT_TESTS)

unit-test: $(UNIT_TESTS:=.log)

$(UNIT_TESTS:=.log): %.log: % FORCE
	$(Q)$< > $@ 2>&1 || { cat $@; exit 1; }
	@echo "$$(grep PASSED $@) $(<F)"

# Many tests wait for a deadline, so there is one worker more than there are cores.
sim-test: $(BUILD)/gpubench-sim test-tools
	$(Q)$(PYTEST) tests/cli --binary $< -n $$(($(JOBS) + 1)) --dist worksteal

# The simulator has none of the fast products, so their unit test runs on the GPU too.
$(BUILD)/gpu_test_gemm: $(BUILD)/obj/tests/unit/test_gemm.c.o $(BUILD)/libgpubench.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(LDFLAGS) -o $@ $(LINKED) $(LIBRARIES) $(CMOCKA)

gpu-test: $(BUILD)/gpubench test-tools
	+$(Q)$(MAKE) $(BUILD)/gpu_test_gemm
	$(Q)$(BUILD)/gpu_test_gemm
	$(Q)$(PYTEST) tests/cli --binary $< -m 'not whole_gpu' -n $(GPU_TEST_JOBS) --dist worksteal
	$(Q)$(PYTEST) tests/cli --binary $< -m whole_gpu

.PHONY: fault-sweep kernel-breaks
fault-sweep: $(BUILD)/gpubench-sim test-tools
	$(Q)$(PYTEST) tests/cli/test_fault_sweep.py tests/cli/test_health.py --binary $< --whole-sweep \
	    -n $(JOBS) --dist worksteal

kernel-breaks: $(BUILD)/gpubench-sim test-tools
	$(Q)$(PYTEST) tests/rebuilt/test_kernel_breaks.py -n $(JOBS)

.PHONY: release-test deploy-test deploy-trial
release-test: test-tools
	+$(Q)$(PARALLEL_MAKE) all
	$(Q)$(PYTEST) tests/release tests/rebuilt/test_new_workload.py

deploy-test: test-tools
	$(Q)$(SETUP) lint-packages actionlint python-deploy
	+$(Q)$(PARALLEL_MAKE) sim
	$(Q)PATH="$$PATH:$(VENV)" $(PYTEST) tests/deploy --simulator=$(BUILD)/gpubench-sim

# The slower trials with real servers, on a network of their own. They need root.
deploy-trial: test-tools
	$(Q)$(SETUP) system-packages servers python-deploy
	+$(Q)$(PARALLEL_MAKE) sim
	$(Q)unshare --net sh -c 'ip link set lo up && exec "$$@"' - \
		env $(PYTEST) tests/deploy/trial_*.py --simulator=$(BUILD)/gpubench-sim

.PHONY: coverage bench sanitize needs-gpu
COVERAGE := $(BUILD)/coverage
COVERAGE_BUILD := BUILD=$(COVERAGE) SANITIZE= SIM_EXTRA_SOURCES=tests/coverage/flush.c \
    SIM_EXTRA_FLAGS='--coverage -Wl,--wrap=_exit'

coverage: test-tools
	$(Q)$(SETUP) python-coverage
	+$(Q)$(PARALLEL_MAKE) $(COVERAGE_BUILD) test-programs
	$(Q)find $(COVERAGE) -name '*.gcda' -delete && mkdir -p $(COVERAGE)/html
	+$(Q)$(MAKE) -j1 $(COVERAGE_BUILD) unit-test sim-test
	$(Q)$(VENV)/gcovr $(COVERAGE)/sim --filter src/ --merge-lines --gcov-ignore-parse-errors all \
	    --txt --html-details $(COVERAGE)/html/index.html
	@echo 'Line by line: $(COVERAGE)/html/index.html'

needs-gpu:
	$(if $(HAS_GPU),,$(error make $(MAKECMDGOALS) needs an NVIDIA GPU, and nvidia-smi lists none))

bench: needs-gpu
	+$(Q)$(PARALLEL_MAKE) bench-programs planted
	$(Q)python3 -m bench --build $(BUILD) $(TOPICS)

sanitize: needs-gpu
	+$(Q)$(PARALLEL_MAKE) all
	$(Q)PATH="$$PATH:$(dir $(NVCC))" scripts/sanitize.sh $(BUILD)/gpubench
