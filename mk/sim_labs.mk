# The simulator's stand-in for NVRTC compiles a user's kernel with the host's compiler, into a
# library that calls back into the simulator.
SIM_NVRTC := $(CXX) -std=c++17 -O0 -fPIC -ffp-contract=off -fno-strict-aliasing -fno-gnu-unique \
    -fvisibility=hidden -ffunction-sections -fdata-sections -fno-diagnostics-show-caret \
    -ftrack-macro-expansion=0 -D_GNU_SOURCE -I$(CURDIR)/include $(CUDA_INCLUDES)
SIM_PRELUDE := $(abspath $(BUILD))/sim/prelude.h

$(BUILD)/sim/tests/sim/nvrtc.c.o: mk/sim_labs.mk | $(SIM_PRELUDE).gch
$(BUILD)/sim/tests/sim/nvrtc.c.o: private SIM_FLAGS += \
    -DSIM_NVRTC_COMMAND='"$(SIM_NVRTC) -shared -Wl,--gc-sections -include $(SIM_PRELUDE) -x c++"'
SIM_LINK_FLAGS += -Wl,--export-dynamic-symbol='sim_*'

# Precompiled, it takes most of the time out of each compilation.
$(SIM_PRELUDE).gch: mk/sim_labs.mk $(wildcard tests/sim/*.h tests/sim/*.cuh include/gpubench/base.h)
	$(call say,SIM,$@)
	$(Q)echo '#include "$(CURDIR)/tests/sim/nvrtc_prelude.cuh"' > $(SIM_PRELUDE)
	$(Q)$(SIM_NVRTC) -x c++-header $(SIM_PRELUDE) -o $@
