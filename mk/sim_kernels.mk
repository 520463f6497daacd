# Kernels that the simulator compiles in a way of their own.
$(BUILD)/sim/src/workloads/probe/memory_kernels.cu.o: private SIM_FLAGS += -include tests/sim/cycles.cuh

# Most of the suite's time is spent in these kernels. UBSan is left only their arithmetic.
SIM_HOT_KERNELS := $(addprefix $(BUILD)/sim/src/,verify/sweep_kernels.cu.o linalg/gemm/tiled.cu.o)
$(SIM_HOT_KERNELS): private SIM_FLAGS += -O3 --param=inline-unit-growth=400
$(SIM_HOT_KERNELS): private SANITIZE += -fno-sanitize=bounds,alignment
