# The simulator: the same source with the portable kernels compiled for the host, under sanitizers.
# The suite starts it thousands of times, so it is linked to start quickly, and UBSan traps: the
# text of its messages would be megabytes for each process to register and to search for leaks.
SANITIZE ?= -fsanitize=address,undefined -fsanitize-undefined-trap-on-error -static-libasan
SIM_DEFINES := -DGPUBENCH_SIMULATED -Itests/sim
SIM_FLAGS := -O1 -g -fno-omit-frame-pointer $(SIM_DEFINES) $(SIM_EXTRA_FLAGS)
SIM_KERNEL_FLAGS := -x c++ -std=c++17 -include tests/sim/shim.cuh $(INCLUDES) $(CUDA_INCLUDES) \
    $(WARNINGS) -Wno-unknown-pragmas -fno-exceptions -fno-strict-aliasing -ffp-contract=off -march=native

PORTABLE_KERNELS := $(filter-out $(KERNELS_WITH_NEEDS),$(CUDA_SOURCES))
SIM_SOURCES := $(C_SOURCES) $(PORTABLE_KERNELS) $(wildcard tests/sim/*.c tests/sim/*.cu) $(SIM_EXTRA_SOURCES)
SIM_OBJECTS := $(patsubst %,$(BUILD)/sim/%.o,$(SIM_SOURCES))
SIM_LIBRARIES := $(addprefix $(BUILD)/sim/lib/,libnvidia-ml.so.1 libsimulated-cupti.so)

# Allocations and the loading of libraries pass through the simulator, which can refuse them.
SIM_LINK_FLAGS := $(SANITIZE) $(SIM_EXTRA_FLAGS) -no-pie \
    -Wl,--wrap=calloc,--wrap=realloc,--wrap=library_load \
    -Wl,--wrap=system_file_open,--wrap=system_shares_driver_pids,--wrap=machine_lock_try \
    -Wl,--wrap=access,--wrap=system_real_path,--wrap=system_list -Wl,--export-dynamic-symbol=sim_has_context \
    -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/sim/lib'

flags.sim-c := $(CC) $(HOST_FLAGS) $(CUDA_INCLUDES) $(SIM_FLAGS) $(SANITIZE)
flags.sim-cu := $(CXX) $(SIM_KERNEL_FLAGS) $(SIM_FLAGS) $(SANITIZE)
flags.sim-link := $(SIM_LINK_FLAGS) $(SIM_OBJECTS) $(JANSSON)

.PHONY: sim
sim: $(BUILD)/gpubench-sim

$(BUILD)/gpubench-sim: $(SIM_OBJECTS) $(BUILD)/flags/sim-link | $(SIM_LIBRARIES)
	$(call say,LINK,$@)
	$(Q)$(CXX) $(SIM_LINK_FLAGS) -o $@ $(LINKED) $(JANSSON) $(SYSTEM_LIBRARIES)

$(BUILD)/sim/lib/libnvidia-ml.so.1: $(wildcard tests/sim/libraries/nvml* src/sensors/nvml*.h) tests/sim/topology.h tests/sim/cards.h
$(BUILD)/sim/lib/libsimulated-cupti.so: tests/sim/libraries/cupti.c src/gpu/migration_cupti.h
$(SIM_LIBRARIES): tests/sim/settings.c tests/sim/sim.h $(BUILD)/flags/sim-c
	$(call say,LINK,$@)
	$(Q)$(CC) $(HOST_FLAGS) $(HOST_WERROR) $(CUDA_INCLUDES) $(SIM_FLAGS) -shared -fPIC -o $@ $(filter %.c,$^)

# The sanitizers cannot follow a switch of stacks.
$(BUILD)/sim/tests/sim/fibres.c.o: override SANITIZE :=
$(BUILD)/sim/tests/sim/fibres.c.o: private SIM_FLAGS += -O2

$(BUILD)/sim/%.c.o: %.c $(BUILD)/flags/sim-c
	$(call say,SIM,$<)
	$(Q)$(CC) $(HOST_FLAGS) $(HOST_WERROR) $(call cuda_includes_for,$<) $(SIM_FLAGS) $(SANITIZE) \
	    -MMD -MP -c $< -o $@

# ASan finds a kernel's stray pointers, so UBSan need not look for them too.
$(BUILD)/sim/%.cu.o: private SANITIZE += -fno-sanitize=null,pointer-overflow,object-size
$(BUILD)/sim/%.cu.o: %.cu $(BUILD)/flags/sim-cu
	$(call say,SIM,$<)
	$(Q)$(CXX) $(SIM_KERNEL_FLAGS) $(HOST_WERROR) $(SIM_FLAGS) $(SANITIZE) -MMD -MP -c $< -o $@
