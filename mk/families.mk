# gpubench-reduced, which is for tests only. It is built from one family's PTX, and
# makes a newer GPU report and enforce the limits of the card that GPUBENCH_CARD names.
FAMILIES ?= $(filter $(TOOLKIT_ARCHITECTURES),60 70 75 80 89 90)
REDUCED_BINARIES = $(FAMILIES:%=$(BUILD)/families/%/gpubench-reduced)
REDUCED_OBJECTS := $(patsubst %,$(BUILD)/obj/%.o,$(C_SOURCES) tests/reduced/limits.c tests/sim/cards.c)
REDUCED_CALLS := cudaGetDeviceProperties cudaGetDeviceProperties_v2 cudaDeviceGetAttribute \
    cudaFuncGetAttributes cudaFuncSetAttribute cudaLaunchKernelExC \
    cudaOccupancyMaxActiveClusters cudaOccupancyMaxPotentialClusterSize

# The PTX is assembled here for the GPU that will run it. The driver would take far longer.
REAL_GPU ?= 90
code_from = $(if $(filter %a,$1),sm_$1,$(if $(call at_least,$1,$(REAL_GPU)),sm_$(REAL_GPU),compute_$1))

flags.ptx := $(NVCC) $(NVCC_FLAGS) $(REAL_GPU)
ptx_objects_for = $(foreach file,$(CUDA_SOURCES), \
    $(BUILD)/obj/ptx$(firstword $(call architectures_for,$(file),$1))/$(file).o)

define family_rules
$(BUILD)/obj/ptx$1/%.cu.o: %.cu $(BUILD)/flags/ptx
	$$(call say,NVCC,$$< for compute_$1)
	$(Q)$(LAUNCHER) $(NVCC) $(filter-out -lineinfo,$(NVCC_FLAGS)) $(NVCC_WERROR) \
	    -gencode=arch=compute_$1,code=$(call code_from,$1) -MMD -MP -c $$< -o $$@

$(BUILD)/families/$1/gpubench-reduced: $(REDUCED_OBJECTS) $(call ptx_objects_for,$1) $(BUILD)/flags/link
	$$(call say,LINK,$$@)
	$(Q)$(CC) $(LDFLAGS) $(REDUCED_CALLS:%=-Xlinker --wrap=%) -o $$@ $$(LINKED) $(LIBRARIES)
endef
$(foreach family,$(sort 60 $(NEEDS)),$(eval $(call family_rules,$(family))))

.PHONY: families family-test
families: $(REDUCED_BINARIES)

family-test: needs-gpu test-tools
	+$(Q)$(PARALLEL_MAKE) families REAL_GPU=$(firstword $(shell scripts/toolkit.sh architectures $(NVCC)))
	$(Q)FAMILY_BINARIES='$(abspath $(REDUCED_BINARIES))' $(PYTEST) tests/reduced

# The code that stands in for cudart, or wraps it, must follow each toolkit's declarations.
.PHONY: stand-ins card-sweep
stand-ins: $(patsubst %,$(BUILD)/sim/%.o,$(wildcard tests/sim/*.c) tests/reduced/limits.c)

card-sweep: $(BUILD)/gpubench-sim test-tools
	$(Q)$(PYTEST) tests/cli/test_cards.py tests/cli/test_verdict_properties.py --binary $< \
	    --whole-sweep -n $(JOBS) --dist worksteal
