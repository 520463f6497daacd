#include "workloads/bandwidth/copies.h"

#include "core/elements.h"
#include "core/parallel.h"
#include "gpubench/group.h"
#include "sensors/locality.h"
#include "verify/payload.h"
#include "workloads/bandwidth/link.h"

#include <stdatomic.h>
#include <string.h>

enum {
    BAND_CELLS = 8 << 20,   // what the host handles between looks for a stop request
    DESCRIBED_CELLS = 1024, // fetched from the device, to describe its faults
    DEVICE_REPEATS = 9,
    HOST_REPEATS = 5,
    REPEATS_IN_A_TURN = 3, // the other GPUs wait for them
    LARGE_COPIES_IN_A_ROW = 4,
    SHIFT_CELLS = 256, // between two of those copies that land in one buffer
};

struct copies {
    struct run *run;
    struct communicator *group;
    struct numa_binding binding;
    struct cell *host, *device, *second_device; // NULL where no trial needs them
    struct fault_log *log;

    // Of the trial under way.
    enum copy_direction direction;
    struct cell *from, *to; // of the first copy in a row, and of the last
    struct payload payload;
    struct trial *trial;
    unsigned rows_timed;
    atomic_bool host_differs;
    uint64_t mismatches; // in the first row that had any
};

// A lone device copy ends with its last writes still in the L2, and looks faster than the memory
// is. In a row, each pays for those of the one before. Small ones would find their data cached.
static unsigned copies_in_a_row(const struct copies *work, enum copy_direction direction) {
    bool exceeds_cache = work->payload.bytes > 2 * work->run->gpu->device.l2_bytes;
    return direction == DEVICE_TO_DEVICE && exceeds_cache ? LARGE_COPIES_IN_A_ROW : 1;
}

// A row passes the data to and fro, so the last copy shows what any of them damaged. Each lands a
// little further on, where what an earlier one left is wrong.
static struct cell *place_after(const struct copies *work, unsigned copies) {
    struct cell *destinations[] = {work->device, work->host, work->second_device};
    struct cell *buffer = copies % 2 ? destinations[work->direction] : work->from;
    return buffer + (size_t)(copies / 2) * SHIFT_CELLS;
}

static uint64_t buffer_bytes(const struct copies *work) {
    uint64_t shifts = copies_in_a_row(work, DEVICE_TO_DEVICE) / 2;
    return (payload_cells(work->payload) + shifts * SHIFT_CELLS) * CELL_BYTES;
}

// A share of free memory is split between the source and the destination of a device copy.
static bool choose_bytes(struct copies *work, struct extent size) {
    work->payload.bytes = size.x;
    if (size.x == 0) {
        uint64_t free_bytes = 0;
        uint64_t total_bytes = 0;
        TRY(gpu_memory(work->run->gpu, &free_bytes, &total_bytes));
        free_bytes -= min_u64(free_bytes, 4 * work->run->gpu->device.l2_bytes);
        uint64_t half = (uint64_t)(size.share * (double)free_bytes / 2);
        uint64_t granule = half >= 2 * MIB ? 2 * MIB : 1;
        work->payload.bytes = max_u64(half / granule * granule, 1);
    }
    return injection_fits(&work->run->job->inject, work->payload.bytes, "bytes",
                          &work->run->gpu->error);
}

static bool allocate_buffers(struct copies *work, struct trial *const *trials, size_t count) {
    struct gpu *gpu = work->run->gpu;
    TRY(gpu_allocate(gpu, &work->log, sizeof *work->log));
    TRY(choose_bytes(work, trials[0]->size));
    TRY(gpu_allocate(gpu, &work->device, buffer_bytes(work)));
    bool uses_host = false;
    for (size_t i = 0; i < count; i++) {
        if (trials[i]->variant != DEVICE_TO_DEVICE) {
            uses_host = true;
        } else if (!work->second_device) {
            TRY(gpu_allocate(gpu, &work->second_device, buffer_bytes(work)));
        }
    }
    return !uses_host || gpu_allocate_pinned(gpu, &work->host, buffer_bytes(work));
}

static void write_cells(void *context, uint64_t begin, uint64_t end) {
    const struct copies *work = context;
    const struct pattern pattern = payload_pattern(work->payload);
    for (uint64_t i = begin; i < end; i++) {
        work->host[i] = pattern_cell(pattern, i);
    }
}

static void look_for_a_wrong_cell(void *context, uint64_t begin, uint64_t end) {
    struct copies *work = context;
    const struct pattern pattern = payload_pattern(work->payload);
    for (uint64_t i = begin; i < end && !work->host_differs; i++) {
        const struct cell expected = pattern_cell(pattern, i);
        if (memcmp(&expected, &work->host[i], CELL_BYTES) != 0) {
            work->host_differs = true;
        }
    }
}

static bool on_all_cores(struct copies *work, parallel_body *body) {
    const uint64_t cells = payload_cells(work->payload);
    for (uint64_t first = 0; first < cells; first += BAND_CELLS) {
        TRY(run_continues(work->run));
        parallel_for(first, min_u64(first + BAND_CELLS, cells), CELL_WORDS, body, work);
    }
    return true;
}

static uint64_t describe_faults(const struct copies *work, uint64_t number, struct cell found) {
    const struct cell expected = pattern_cell(payload_pattern(work->payload), number);
    return elements_compare(&work->trial->result, number * CELL_WORDS, &expected, &found,
                            CELL_WORDS);
}

// Wrong words are described in order, so on one core.
static bool check_on_host(struct copies *work) {
    work->host_differs = false;
    TRY(on_all_cores(work, look_for_a_wrong_cell));
    for (uint64_t i = 0; work->host_differs && i < payload_cells(work->payload); i++) {
        TRY(i % BAND_CELLS != 0 || run_continues(work->run));
        work->mismatches += describe_faults(work, i, work->host[i]);
    }
    return true;
}

// The device counts the wrong words, and the host describes the first. The device reads the host's
// memory far faster than the host does, but over the link, so the host has the last word on what
// arrived there.
static bool check_on_device(struct copies *work) {
    struct gpu *gpu = work->run->gpu;
    struct fault_log found;
    TRY(payload_check(gpu, work->payload, work->to, work->log, &found));
    if (found.count > 0 && work->direction == DEVICE_TO_HOST) {
        return check_on_host(work);
    }
    work->mismatches = found.count;
    const uint64_t first = ~found.lowest_complement / CELL_BYTES;
    if (first < payload_cells(work->payload)) {
        struct cell cells[DESCRIBED_CELLS];
        const size_t count = min_u64(DESCRIBED_CELLS, payload_cells(work->payload) - first);
        TRY(gpu_copy(gpu, cells, work->to + first, count * sizeof *cells));
        for (size_t i = 0; i < count; i++) {
            describe_faults(work, first + i, cells[i]);
        }
    }
    return true;
}

static void judge_copy(const struct copies *work) {
    const uint64_t words = divide_up(work->payload.bytes, sizeof(uint32_t));
    elements_judge(&work->trial->result, work->mismatches, words);
    run_publish(work->run, work->trial);
}

// Checks the repeat before, and sees to it that only the next one can leave the right data behind.
// A new payload in the source does for a destination on the host what poison would, in less time.
static bool prepare_repeat(struct gpu *gpu, void *context) {
    struct copies *work = context;
    if (work->rows_timed++ > 1 && work->mismatches == 0) { // the first only warms up
        TRY(check_on_device(work));
        if (work->mismatches > 0) {
            judge_copy(work);
        }
    }
    if (work->direction != HOST_TO_DEVICE) {
        work->payload.key = random_mix(work->payload.key);
        TRY(payload_write(gpu, work->payload, work->from));
    }
    if (work->direction != DEVICE_TO_HOST) {
        TRY(gpu_fill(gpu, place_after(work, 1), POISON_BYTE, work->payload.bytes));
    }
    return payload_write_tail(gpu, work->payload, work->to);
}

static bool queue_copies(struct gpu *gpu, void *context) {
    const struct copies *work = context;
    for (unsigned i = 0; i < copies_in_a_row(work, work->direction); i++) {
        GPU_TRY(gpu, cudaMemcpyAsync(place_after(work, i + 1), place_after(work, i),
                                     work->payload.bytes, cudaMemcpyDefault, gpu->stream));
    }
    return true;
}

static bool begin_trial(struct copies *work, struct trial *trial) {
    work->direction = (enum copy_direction)trial->variant;
    work->from = work->direction == HOST_TO_DEVICE ? work->host : work->device;
    work->to = place_after(work, copies_in_a_row(work, work->direction));
    work->payload.key = random_key(work->run->job->seed, work->direction);
    work->trial = trial;
    work->mismatches = 0;
    return work->direction != HOST_TO_DEVICE || on_all_cores(work, write_cells);
}

// A fault on its way to the host strikes the source, which is then copied once more.
static bool inject_fault(struct copies *work) {
    struct gpu *gpu = work->run->gpu;
    uint64_t word =
        injection_place(&work->run->job->inject, work->payload.bytes) / sizeof(uint32_t);
    if (work->direction != DEVICE_TO_HOST) {
        return gpu_flip_bits(gpu, (uint32_t *)work->to + word, INJECTED_BIT);
    }
    TRY(gpu_flip_bits(gpu, (uint32_t *)work->from + word, INJECTED_BIT));
    return gpu_copy(gpu, work->to, work->from, work->payload.bytes);
}

static void record_rate(const struct copies *work, struct summary seconds) {
    struct result *result = &work->trial->result;
    double bytes = (double)work->payload.bytes;
    double moved = work->direction == DEVICE_TO_DEVICE ? 2 * bytes : bytes;
    double one_copy = seconds.median / copies_in_a_row(work, work->direction);
    result_metric(result, "bytes_copied", bytes);
    result_metric(result, "copy_seconds", one_copy);
    result_metric(result, "spread_ratio", seconds.spread);
    result_metric(result, "bytes_per_second", moved / one_copy);
    if (work->direction == DEVICE_TO_DEVICE) {
        result_metric(result, "working_set_bytes", moved);
        result_metric(result, "peak_ratio",
                      moved / one_copy / work->run->gpu->device.peak_bytes_per_second);
    }
}

// Leaves the last repeat for check_last_copy.
static bool time_copies(struct copies *work, struct summary *seconds) {
    // To check a copy that went to the host takes as long as another copy would.
    size_t in_a_turn = REPEATS_IN_A_TURN - (work->direction == DEVICE_TO_HOST);
    size_t with_host = group_size(work->group) > 1 ? in_a_turn : HOST_REPEATS;
    const struct timed_work timed = {prepare_repeat, queue_copies, work,
                                     .repeats = work->direction == DEVICE_TO_DEVICE ? DEVICE_REPEATS
                                                                                    : with_host};
    work->rows_timed = 0;
    return gpu_time(work->run->gpu, &timed, seconds);
}

static bool check_last_copy(struct copies *work) {
    if (work->mismatches > 0) {
        return true;
    }
    return work->direction == DEVICE_TO_HOST ? check_on_host(work) : check_on_device(work);
}

// GPUs share PCIe switches and the host's memory, so each has a turn to itself.
static bool copy_alone(struct copies *work) {
    struct summary seconds;
    TRY(work->direction == DEVICE_TO_DEVICE || group_lock(work->group));
    TRY(time_copies(work, &seconds));
    group_unlock(work->group);
    TRY(!work->run->job->inject.wanted || inject_fault(work));
    TRY(check_last_copy(work));
    record_rate(work, seconds);
    judge_copy(work);
    return true;
}

static bool has_company(const struct communicator *group) {
    bool any = false;
    for (size_t rank = 0; rank < group_size(group); rank++) {
        any |= rank != group_rank(group) && !group_why_absent(group, rank);
    }
    return any;
}

static bool copy_together(struct copies *work) {
    struct summary seconds;
    TRY(time_copies(work, &seconds) && check_last_copy(work));
    result_metric(&work->trial->result, "together_bytes_per_second",
                  (double)work->payload.bytes / seconds.median);
    judge_copy(work);
    return true;
}

// The barriers keep these copies out of the other GPUs' turns.
static bool load_all_links(struct copies *work) {
    const struct timed_work copy = {.queue = queue_copies, .context = work};
    struct result *result = &work->trial->result;
    TRY(group_barrier(work->group));
    TRY(!has_company(work->group) || result->status != STATUS_PASS || copy_together(work));
    TRY(link_judge(work->run->gpu, &copy, value_get_number(result->metrics, "copy_seconds"),
                   result));
    return group_barrier(work->group);
}

static void describe_binding(const struct numa_binding *binding, struct result *result) {
    struct value *numa = value_set(result->details, "numa", value_record());
    value_set(numa, "node", binding->node >= 0 ? value_integer(binding->node) : value_null());
    value_set(numa, "thread_bound", value_bool(binding->thread_bound));
    value_set(numa, "memory_bound", value_bool(binding->memory_bound));
}

static bool run_trials(struct copies *work, struct trial *const *trials, size_t count) {
    struct run *run = work->run;
    run_phase(run, "allocating");
    TRY(allocate_buffers(work, trials, count));
    for (size_t i = 0; i < count; i++) {
        run_phase(run, "%s", run->job->workload->variants[trials[i]->variant].name);
        TRY(begin_trial(work, trials[i]) && copy_alone(work));
        if (work->direction != DEVICE_TO_DEVICE) {
            describe_binding(&work->binding, &trials[i]->result);
            TRY(load_all_links(work));
        }
        run_finish(run, trials[i]);
        run_progress(run, (double)(i + 1) / (double)count);
    }
    return true;
}

bool copies_run(struct run *run, struct trial *const *trials, size_t count) {
    struct copies work = {
        .run = run, .group = group_join(run), .binding = numa_bind(&run->gpu->device)};
    const bool ran = run_trials(&work, trials, count);
    numa_unbind(&work.binding);
    group_leave(work.group, NULL);
    return ran;
}
