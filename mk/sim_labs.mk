# The simulator's stand-in for NVRTC compiles a user's kernel with the host's compiler, into a
# library that calls back into the simulator.
SIM_NVRTC_COMMAND := $(CXX) -x c++ -std=c++17 -O0 -shared -fPIC -ffp-contract=off \
    -fno-strict-aliasing -fno-gnu-unique -D_GNU_SOURCE -I$(CURDIR)/include $(CUDA_INCLUDES) \
    -fvisibility=hidden -ffunction-sections -fdata-sections -Wl,--gc-sections \
    -fno-diagnostics-show-caret -ftrack-macro-expansion=0 -include $(CURDIR)/tests/sim/nvrtc_prelude.cuh

$(BUILD)/sim/tests/sim/nvrtc.c.o: private SIM_FLAGS += \
    -DSIM_NVRTC_COMMAND='"$(SIM_NVRTC_COMMAND)"'
SIM_LINK_FLAGS += -Wl,--export-dynamic-symbol='sim_*'
