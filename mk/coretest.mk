# The proofs of coretest: it catches planted faults, its instructions are there, its reference is right.

# gpubench-planted is for tests only. Its planted kernels are built for this machine's GPU alone.
PLANTED_ARCH := $(or $(if $(HAS_GPU),$(firstword $(shell scripts/toolkit.sh architectures $(NVCC)))),90)
PLANTED_KERNELS := $(addprefix src/workloads/coretest/,pass_kernels.cu warpgroup_sm90a.cu)
PLANTED_OBJECTS := $(PLANTED_KERNELS:%=$(BUILD)/obj/planted/%.o) $(BUILD)/obj/tests/planted/faults.c.o \
    $(filter-out $(PLANTED_KERNELS:%=$(BUILD)/obj/%.o),$(OBJECTS))

$(BUILD)/obj/planted/%.cu.o: %.cu $(BUILD)/obj/%.cu.o tests/planted/plant.py tests/planted/faults.h
	$(call say,PLANT,$<)
	$(Q)python3 tests/planted/plant.py $(NVCC) $(filter-out -lineinfo,$(NVCC_FLAGS)) \
	    $(foreach a,$(call architectures_for,$<,$(PLANTED_ARCH)),-gencode=arch=compute_$a,code=sm_$a) \
	    -include tests/planted/faults.h -c $< -o $@

$(BUILD)/gpubench-planted: $(PLANTED_OBJECTS) $(BUILD)/flags/link
	$(call say,LINK,$@)
	$(Q)$(CC) $(LDFLAGS) -Wl,--wrap=runner_open -o $@ $(LINKED) $(LIBRARIES)

.PHONY: planted planted-test machine-code-test
planted: $(BUILD)/gpubench-planted

planted-test:
	+$(Q)$(MAKE) bench TOPICS="planted planted_step"

# The binary may be for any CPU, but must have code for sm_90.
machine-code-test: test-tools
	$(Q)$(SETUP) python-disassemble
	+$(Q)$(if $(TESTED_BINARY),,$(PARALLEL_MAKE) all)
	$(Q)GPUBENCH=$(or $(TESTED_BINARY),$(BUILD)/gpubench) $(PYTEST) tests/machine_code

# The results that the reference is held to. Recording them needs a Hopper card.
$(BUILD)/record-instructions: $(BUILD)/obj/tests/recorded/record.c.o $(BUILD)/libgpubench.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(LDFLAGS) -o $@ $(LINKED) $(LIBRARIES)

.PHONY: record-instructions
record-instructions: $(BUILD)/record-instructions needs-gpu
	$(Q)$< > $(BUILD)/instructions.txt && mv $(BUILD)/instructions.txt tests/recorded/
