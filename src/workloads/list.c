#include "gpubench/workload.h"

// In the order of --help. Each NAME is defined as NAME_workload in its own folder.
#define EACH_WORKLOAD(entry)                                                                       \
    entry(scrub) entry(memtest) entry(coretest) entry(matmul_stress) entry(train_step)             \
        entry(gaussian) entry(matadd_managed) entry(vecsub) entry(bandwidth) entry(links)          \
            entry(network) entry(probe) entry(health) entry(sensors) entry(info)

#define DECLARE(name) extern const struct workload name##_workload;
#define ADDRESS_OF(name) &name##_workload,

EACH_WORKLOAD(DECLARE)

const struct workload *const workloads[] = {EACH_WORKLOAD(ADDRESS_OF) NULL};
