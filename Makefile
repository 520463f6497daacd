# make        build/gpubench       (make ARCH=90 builds for one architecture only)
# make sim    build/gpubench-sim   the same source on a simulated GPU
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:

BUILD ?= build

include mk/build.mk
include mk/sim.mk
include mk/test.mk

.PHONY: all clean
all: $(BUILD)/gpubench

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
