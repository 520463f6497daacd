# Finds the tools and the GPU. What is missing, scripts/setup.sh installs under $(TOOLS).
TOOLS ?= .tools
SETUP := TOOLS=$(TOOLS) CC='$(CC)' CXX='$(CXX)' scripts/setup.sh
VENV := $(abspath $(TOOLS))/python/bin
export PATH := $(PATH):$(abspath $(TOOLS))/bin
PYTHON ?= $(VENV)/python

# One short line a step; V=1 shows the commands.
Q := $(if $(V),,@)
say = $(if $(V),@,@printf '  %-7s %s\n' '$1' '$2' &&) mkdir -p $(@D)

JOBS ?= $(shell nproc)
PARALLEL_MAKE = $(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

HAS_GPU ?= $(shell nvidia-smi -L 2>/dev/null | grep -q '^GPU' && echo yes)
LOCAL_BINARY = $(BUILD)/gpubench$(if $(HAS_GPU),,-sim)

# The first toolkit that suits the driver and the cards. Where none does, setup.sh fetches one.
ifndef NVCC
NVCC := $(shell scripts/toolkit.sh choose $(shell command -v nvcc) $(wildcard $(addsuffix /bin/nvcc, \
    $(CUDA_HOME) $(CUDA_PATH) /usr/local/cuda /opt/cuda /usr/local/cuda-* $(TOOLS)/cuda $(TOOLS)/cuda-*)))
endif

# Distribution packages that setup.sh unpacked without root.
UNPACKED := $(realpath $(TOOLS)/unpacked/usr)
UNPACKED_LIBRARIES := $(wildcard $(UNPACKED:%=%/lib/*-linux-gnu))
UNPACKED_INCLUDES := $(UNPACKED:%=-idirafter %/include)

# Some distributions have only the shared library.
system_library = $(filter /%,$(shell $(CC) -print-file-name=$1 2>/dev/null))
JANSSON := $(firstword $(call system_library,libjansson.a) \
    $(wildcard $(UNPACKED_LIBRARIES:%=%/libjansson.a)) $(call system_library,libjansson.so))

# Make builds an included file that is out of date and then starts again, so it finds what came.
GOALS_WITHOUT_COMPILERS := help clean distclean dist dist-% source uninstall format
ifneq ($(filter-out $(GOALS_WITHOUT_COMPILERS),$(or $(MAKECMDGOALS),all)),)
ifneq ($(words $(foreach c,CC CXX NVCC,$(shell command -v '$(firstword $($c))')) $(JANSSON)),4)
ifdef MAKE_RESTARTS
$(error cannot find one of the compilers CC=$(CC), CXX=$(CXX) and NVCC=$(NVCC), or Jansson)
endif
$(shell mkdir -p $(TOOLS) && touch -t 200001010000 $(TOOLS)/restart.mk)
include $(TOOLS)/restart.mk
$(TOOLS)/restart.mk: FORCE
	$(Q)$(SETUP) compilers $(if $(NVCC),,cuda) $(if $(JANSSON),,jansson) && touch $@
endif
endif

# Toolkits differ in layout, so nvcc is asked. It names no folder where the headers are in /usr.
CUDA_HEADERS := $(abspath $(shell $(or $(NVCC),false) --dryrun -E -x cu /dev/null 2>&1 | \
    sed -n 's/^.. INCLUDES="-I\([^"]*\)".*/\1/p'))
CUDA_INCLUDES := $(addprefix -isystem ,$(CUDA_HEADERS))
CUDA_LIBRARIES := $(addprefix -L,$(wildcard $(CUDA_HEADERS:%/include=%/lib64) \
    $(CUDA_HEADERS:%/include=%/lib)))

.PHONY: FORCE
