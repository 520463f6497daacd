# Each tests/unit/test_NAME.c is a cmocka program, linked against the simulator's objects.
PYTHON ?= python3
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

$(BUILD)/sim/libgpubench.a: $(filter-out %/main.c.o,$(SIM_OBJECTS))
	rm -f $@ && $(AR) rcs $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/sim/tests/unit/%.c.o $(BUILD)/sim/libgpubench.a | $(SIM_NVML)
	$(CXX) $(SIM_LINK_FLAGS) -o $@ $^ $(JANSSON) -lcmocka $(SYSTEM_LIBRARIES)

.PHONY: test unit-test
unit-test: $(UNIT_TESTS)
	@set -e; for program in $^; do $$program; done

test: unit-test sim
	$(PYTHON) -m pytest tests/cli --binary $(BUILD)/gpubench-sim
