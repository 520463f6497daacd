#include "run/device_record.h"

static struct value *triple(const int sides[3]) {
    struct value *list = value_list();
    for (int i = 0; i < 3; i++) {
        value_append(list, value_integer(sides[i]));
    }
    return list;
}

static struct value *cuda_version(int version) {
    return value_format("%d.%d", version / 1000, version % 1000 / 10);
}

struct value *device_record(const struct device *device) {
    struct value *record = value_record();
#define FIELD(name, make) value_set(record, #name, make(device->name))
    FIELD(index, value_integer);
    FIELD(uuid, value_text);
    FIELD(name, value_text);
    FIELD(pci_address, value_text);
    value_set(
        record, "compute_capability",
        value_format("%d.%d", device->compute_capability / 10, device->compute_capability % 10));
    FIELD(sm_count, value_integer);
    FIELD(memory_bytes, value_integer);
    FIELD(l2_bytes, value_integer);
    FIELD(sm_clock_hertz, value_real);
    FIELD(memory_clock_hertz, value_real);
    FIELD(memory_bus_bits, value_integer);
    FIELD(peak_bytes_per_second, value_real);
    FIELD(max_threads_per_block, value_integer);
    FIELD(max_threads_per_sm, value_integer);
    FIELD(max_block, triple);
    FIELD(max_grid, triple);
    FIELD(max_shared_bytes_per_block, value_integer);
    FIELD(shared_bytes_per_sm, value_integer);
    FIELD(integrated, value_bool);
    FIELD(sliced, value_bool);
    FIELD(ecc_enabled, value_bool);
    FIELD(managed_memory, value_bool);
    FIELD(concurrent_managed_access, value_bool);
    FIELD(driver_version, cuda_version);
    FIELD(runtime_version, cuda_version);
#undef FIELD
    return record;
}

struct value *unknown_device_record(int index) {
    struct value *record = value_record();
    value_set(record, "index", value_integer(index));
    value_set(record, "uuid", value_format("unknown-%d", index));
    value_set(record, "name", value_null());
    return record;
}
