# The real binary: C by the host compiler, kernels by nvcc, cudart linked statically.

# sm_60 code also runs on 6.1, sm_80 code on 8.6, sm_100 code on 10.3, and sm_120 code on 12.1.
# Orin (8.7) runs only its own.
MAIN_ARCHITECTURES := 60 70 75 80 87 89 90 100 120
TOOLKIT_ARCHITECTURES := $(patsubst compute_%,%,$(if $(NVCC),$(shell $(NVCC) --list-gpu-arch)))
ifndef ARCH
ARCH := $(filter $(TOOLKIT_ARCHITECTURES),$(MAIN_ARCHITECTURES))
else ifeq ($(ARCH),native)
override ARCH := $(or $(shell scripts/toolkit.sh architectures $(NVCC)), \
    $(error ARCH=native needs nvidia-smi to list GPUs that $(NVCC) can build for))
endif

# Native code for each architecture in $1, and PTX that the driver can compile for later cards.
gencode = $(foreach a,$1,-gencode=arch=compute_$a,code=sm_$a) \
    $(foreach a,$(or $(filter 90,$1),$(lastword $(filter-out %a,$1))), \
        -gencode=arch=compute_$a,code=compute_$a)

CFLAGS ?= -O2 -g
NVCCFLAGS ?= -lineinfo
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef
C_WARNINGS := $(WARNINGS) -Wpedantic -Wstrict-prototypes -Wmissing-prototypes -Wconversion \
    -Wno-sign-conversion
HOST_WERROR := $(if $(WERROR),-Werror)
NVCC_WERROR := $(if $(WERROR),--Werror=all-warnings -Xcompiler=-Werror)
INCLUDES := -Iinclude -Isrc -D_GNU_SOURCE
HOST_FLAGS := -std=c11 $(INCLUDES) $(UNPACKED_INCLUDES) $(C_WARNINGS)
NVCC_FLAGS := -std=c++17 -O3 $(INCLUDES) -Xfatbin -compress-all \
    -Wno-deprecated-gpu-targets -Xcompiler -fno-exceptions,-fno-threadsafe-statics,-Wall,-Wextra \
    $(NVCCFLAGS)
SYSTEM_LIBRARIES := -lm -ldl -lpthread -lrt
LIBRARIES := $(JANSSON) $(CUDA_LIBRARIES) -lcudart_static $(SYSTEM_LIBRARIES)

C_SOURCES := $(sort $(shell find src -name '*.c'))
CUDA_SOURCES := $(sort $(shell find src -name '*.cu'))
OBJECTS := $(patsubst %,$(BUILD)/obj/%.o,$(C_SOURCES) $(CUDA_SOURCES))

# $(BUILD)/flags/NAME holds flags.NAME and is rewritten only when that changes, so that what
# depends on it is rebuilt then. WERROR changes no output and is left out.
flags.c := $(CC) $(HOST_FLAGS) $(CUDA_INCLUDES) $(CPPFLAGS) $(CFLAGS)
flags.cu := $(NVCC) $(NVCC_FLAGS) $(ARCH)
flags.link := $(LDFLAGS) $(OBJECTS) $(LIBRARIES)

.PRECIOUS: $(BUILD)/flags/%
$(BUILD)/flags/%: FORCE
	@mkdir -p $(@D) && flags='$(subst ','\'',$(flags.$*))' && \
	    { [ "$$flags" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$flags" > $@; }

LINKED = $(filter %.o %.a,$^)

# A portable build makes its own Jansson.
$(BUILD)/flags/link: | $(JANSSON)

# These folders must compile without CUDA's headers.
cuda_includes_for = $(if $(filter src/core/% src/fleet/% src/report/%,$1),,$(CUDA_INCLUDES))

# A kernel file named NAME_sm80.cu needs sm_80 or later, and NAME_sm90a.cu needs Hopper itself.
NEEDS := 61 70 75 80 89 90 90a
KERNELS_WITH_NEEDS := $(filter $(foreach n,$(NEEDS),%_sm$n.cu),$(CUDA_SOURCES))
need_of = $(strip $(foreach n,$(NEEDS),$(if $(filter %_sm$n.cu,$1),$n)))

# The architectures that the file $1 is built for when ARCH is $2. A card of 8.9 runs sm_80 code, so
# "80" gives it the _sm89 files too. A file that suits none is still built, for the program to link.
architectures_for = $(call architectures_with,$(call need_of,$1),$2)
architectures_with = $(if $1,$(if $(filter %a,$1),$1,$(or $(strip \
    $(if $(filter $(call first_of_major,$1),$2),$(filter-out $2,$1)) \
    $(foreach a,$2,$(call at_least,$1,$a))),$1)),$2)
first_of_major = $(foreach major,6 7 8 9,$(if $(filter $(major)%,$1),$(major)0))
three_digits = $(if $(filter 1%,$1),$1,0$1)
at_least = $(if $(filter $(call three_digits,$1), \
    $(firstword $(sort $(call three_digits,$1) $(call three_digits,$2)))),$2)

$(BUILD)/gpubench: $(OBJECTS) $(BUILD)/flags/link
	$(call say,LINK,$@)
	$(Q)$(CC) $(LDFLAGS) -o $@ $(LINKED) $(LIBRARIES)

$(BUILD)/obj/%.c.o: %.c $(BUILD)/flags/c
	$(call say,CC,$<)
	$(Q)$(LAUNCHER) $(CC) $(HOST_FLAGS) $(HOST_WERROR) $(call cuda_includes_for,$<) $(CPPFLAGS) \
	    $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/flags/cu
	$(call say,NVCC,$<)
	$(Q)$(LAUNCHER) $(NVCC) $(NVCC_FLAGS) $(NVCC_WERROR) \
	    $(call gencode,$(call architectures_for,$<,$(ARCH))) -MMD -MP -c $< -o $@

# At its higher levels ptxas moves this kernel's sums into registers whose banks conflict, which
# costs a tenth of its speed.
$(BUILD)/obj/src/linalg/gemm/tma_fp32_sm90a.cu.o: private NVCC_FLAGS += -Xptxas -O1

$(BUILD)/libgpubench.a: $(filter-out %/main.c.o,$(OBJECTS)) $(BUILD)/flags/link
	$(Q)rm -f $@ && $(AR) rcs $@ $(LINKED)

# Each bench/NAME.c is a program that measures a peer for `make bench`.
BENCH_PROGRAMS := $(patsubst bench/%.c,$(BUILD)/bench/%,$(wildcard bench/*.c))

$(BENCH_PROGRAMS): $(BUILD)/bench/%: $(BUILD)/obj/bench/%.c.o $(BUILD)/libgpubench.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(LDFLAGS) -o $@ $(LINKED) $(LIBRARIES)

.PHONY: bench-programs
bench-programs: $(BUILD)/gpubench $(BENCH_PROGRAMS)
