# The compiler fuses no multiply and add of its own choice, so that train-step's digest does not
# depend on the toolkit or the driver that compiled the kernels.
$(BUILD)/obj/src/linalg/layer/%.o $(BUILD)/obj/planted-step/src/linalg/layer/%.o: \
    private NVCC_FLAGS += -fmad=false

# dump-steps writes out whole training steps, which the tests hold to NumPy and PyTorch.
$(BUILD)/dump-steps: $(BUILD)/obj/tests/layer/dump_steps.c.o $(BUILD)/libgpubench.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(LDFLAGS) -o $@ $(LINKED) $(LIBRARIES)

$(BUILD)/dump-steps-sim: $(BUILD)/sim/tests/layer/dump_steps.c.o $(BUILD)/sim/libgpubench.a \
    | $(SIM_LIBRARIES)
	$(call say,LINK,$@)
	$(Q)$(CXX) $(SIM_LINK_FLAGS) -o $@ $(LINKED) $(JANSSON) $(SYSTEM_LIBRARIES)

test-programs sim-test: $(BUILD)/dump-steps-sim
gpu-test sanitize: $(BUILD)/dump-steps

# gpubench-planted-step can have a fault in any arithmetic instruction of the kernels that train-step
# runs on this machine's GPU. mk/coretest.mk has the rest of `make planted-test`.
PLANTED_STEP_KERNELS := $(filter-out $(KERNELS_WITH_NEEDS),$(wildcard src/linalg/layer/*.cu)) \
    $(addprefix src/linalg/,$(if $(filter 90,$(PLANTED_ARCH)), \
        layer/attention_sm90a.cu gemm/wgmma_sm90a.cu,layer/attention_sm80.cu gemm/mma_sm80.cu))

$(BUILD)/obj/planted-step/%.cu.o: %.cu $(BUILD)/obj/%.cu.o $(wildcard tests/planted/*.py) \
    tests/planted/step_faults.h
	$(call say,PLANT,$<)
	$(Q)python3 tests/planted/plant_step.py $(NVCC) $(filter-out -lineinfo,$(NVCC_FLAGS)) \
	    $(foreach a,$(call architectures_for,$<,$(PLANTED_ARCH)),-gencode=arch=compute_$a,code=sm_$a) \
	    -include tests/planted/step_faults.h -c $< -o $@

$(BUILD)/gpubench-planted-step: $(PLANTED_STEP_KERNELS:%=$(BUILD)/obj/planted-step/%.o) \
    $(filter-out $(PLANTED_STEP_KERNELS:%=$(BUILD)/obj/%.o),$(OBJECTS)) \
    $(BUILD)/obj/tests/planted/step_faults.c.o $(BUILD)/flags/link
	$(call say,LINK,$@)
	$(Q)$(CC) $(LDFLAGS) -Wl,--wrap=trainer_open -o $@ $(LINKED) $(LIBRARIES)
	$(Q)sort -u $(PLANTED_STEP_KERNELS:%=$(BUILD)/obj/planted-step/%.o.instructions) > $@.instructions

planted: $(BUILD)/gpubench-planted-step

# The linter must see the simulator's attention as the host compiler does.
tidy/tests/sim/attention.cu: TIDY_CUDA_FLAGS = $(SIM_KERNEL_FLAGS) $(SIM_DEFINES)
