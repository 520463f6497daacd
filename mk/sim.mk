# The simulator: the same source with the portable kernels compiled for the host, under sanitizers.
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all
SIM_FLAGS := -O1 -g -fno-omit-frame-pointer -DGPUBENCH_SIMULATED -Itests/sim $(SIM_EXTRA_FLAGS)
SIM_KERNEL_FLAGS := -x c++ -std=c++17 -include tests/sim/shim.cuh $(INCLUDES) $(CUDA_INCLUDES) \
    $(WARNINGS) -Wno-unknown-pragmas -fno-exceptions -fno-strict-aliasing -ffp-contract=off

PORTABLE_KERNELS := $(filter-out %_sm80.cu %_sm90.cu %_sm90a.cu,$(CUDA_SOURCES))
SIM_SOURCES := $(C_SOURCES) $(PORTABLE_KERNELS) $(wildcard tests/sim/*.c)
SIM_OBJECTS := $(patsubst %,$(BUILD)/sim/%.o,$(SIM_SOURCES))
SIM_NVML := $(if $(wildcard tests/sim/nvml/*.c),$(BUILD)/sim/lib/libnvidia-ml.so.1)

# Allocations pass through the simulator, which can refuse the Nth.
SIM_LINK_FLAGS = $(SANITIZE) $(SIM_EXTRA_FLAGS) -Wl,--wrap=calloc,--wrap=realloc \
    -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/sim/lib'

.PHONY: sim
sim: $(BUILD)/gpubench-sim

$(BUILD)/gpubench-sim: $(SIM_OBJECTS) | $(SIM_NVML)
	$(CXX) $(SIM_LINK_FLAGS) -o $@ $^ $(JANSSON) $(SYSTEM_LIBRARIES)

$(BUILD)/sim/lib/libnvidia-ml.so.1: $(wildcard tests/sim/nvml/*.[ch]) tests/sim/settings.c
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(SIM_FLAGS) -shared -fPIC -o $@ $(filter %.c,$^)

# The sanitizers cannot follow a switch of stacks.
$(BUILD)/sim/tests/sim/fibres.c.o: override SANITIZE :=

$(BUILD)/sim/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(call cuda_includes_for,$<) $(SIM_FLAGS) $(SANITIZE) -MMD -MP -c $< -o $@

$(BUILD)/sim/%.cu.o: %.cu
	@mkdir -p $(@D)
	$(CXX) $(SIM_KERNEL_FLAGS) $(SIM_FLAGS) $(SANITIZE) -MMD -MP -c $< -o $@
