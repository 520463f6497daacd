// Turns the outcome of one input set into counts and, where they are bad, into faults.
#include "workloads/matmul_stress/blame.h"
#include "workloads/matmul_stress/stress.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *name, *meaning;
} check_names[] = {
    [CHECK_DIGEST] = {"digest", "a tile differs between products of the same inputs"},
    [CHECK_STORED] = {"stored", "memory does not hold the tile that was computed"},
    [CHECK_CHECKSUM] = {"checksum", "every product of a tile has the same wrong checksum"},
    [CHECK_SAMPLE] = {"sample", "an output differs from the host's"},
};

struct fault_search {
    struct stress *stress;
    bool wrong_products[MOST_PRODUCTS];
    bool samples_explained[SAMPLE_COUNT]; // by a fault already found in their tile
};

static uint32_t tile_of(const struct layout *layout, struct sample_place place) {
    return place.row / layout->tiling.rows * layout->tile_columns +
           place.column / layout->tiling.columns;
}

static struct value *replay_command(const struct stress *stress) {
    const struct gemm_shape shape = stress->set.shape;
    struct value *size =
        stress->load.trial->size.z
            ? value_format("%" PRIu32 "x%" PRIu32 "x%" PRIu32, shape.m, shape.n, shape.k)
            : value_format("%" PRIu32, shape.m);
    struct value *command = value_format(
        "gpubench matmul-stress --device %s --variant %s --precision %s --size %s --seed %" PRIu64
        " --input-set %" PRIu64 " --duration 10s",
        stress->load.run->gpu->device.uuid, stress_variants[stress->kernel.variant].name,
        precision_name(stress->set.precision), size->text, stress->load.run->job->seed,
        stress->set.number);
    value_free(size);
    return command;
}

// The first fault of a trial gives its reason.
static void fail_trial(const struct stress *stress, const struct wrong_tile *wrong,
                       uint64_t iteration) {
    struct value *what = wrong->sm == SM_UNKNOWN
                             ? value_text(check_names[wrong->check].meaning)
                             : value_format("SM %" PRIu32 " computed a wrong answer", wrong->sm);
    result_judge(&stress->load.trial->result, STATUS_FAIL,
                 "%s (%s, tile %" PRIu32 ", iteration %" PRIu64 ")", what->text,
                 precision_name(stress->set.precision), wrong->tile, iteration);
    value_free(what);
}

static void record_fault(struct fault_search *search, const struct wrong_tile *wrong,
                         struct sample_place place) {
    struct stress *stress = search->stress;
    const uint64_t iteration = stress->load.repeats + wrong->product + 1;
    search->wrong_products[wrong->product] = true;
    if (!load_fault(&stress->load, wrong->sm)) {
        return;
    }
    struct value *fault = value_record();
    value_set(fault, "sm", wrong->sm == SM_UNKNOWN ? value_null() : value_integer(wrong->sm));
    value_set(fault, "check", value_text(check_names[wrong->check].name));
    value_set(fault, "precision", value_text(precision_name(stress->set.precision)));
    value_set(fault, "iteration", value_integer((int64_t)iteration));
    value_set(fault, "tile", value_integer(wrong->tile));
    value_set(fault, "row", value_integer(place.row));
    value_set(fault, "column", value_integer(place.column));
    value_set(fault, "input_set", value_integer((int64_t)stress->set.number));
    value_set(fault, "inputs", value_text(input_set_kind(&stress->set)));
    value_set(fault, "expected", value_format("0x%016" PRIx64, wrong->expected));
    value_set(fault, "actual", value_format("0x%016" PRIx64, wrong->actual));
    result_fault(&stress->load.trial->result, fault);
    if (stress->load.mismatches == 1) {
        fail_trial(stress, wrong, iteration);
        value_set(stress->load.trial->result.details, "replay", replay_command(stress));
    }
}

static void record_wrong_tile(void *context, const struct wrong_tile *wrong) {
    struct fault_search *search = context;
    const struct stress *stress = search->stress;
    const struct layout *layout = &stress->launcher.layout;
    const uint32_t tile = wrong->tile % (layout->tile_rows * layout->tile_columns);
    record_fault(search, wrong,
                 (struct sample_place){tile / layout->tile_columns * layout->tiling.rows,
                                       tile % layout->tile_columns * layout->tiling.columns});
    if (wrong->check == CHECK_CHECKSUM) {
        memset(search->wrong_products, true, sizeof search->wrong_products);
    }
    for (unsigned i = 0; i < SAMPLE_COUNT && wrong->product == stress->checks.products - 1; i++) {
        search->samples_explained[i] |= tile_of(layout, place_of_sample(&stress->set, i)) == tile;
    }
}

static bool find_wrong_tiles(struct fault_search *search) {
    struct stress *stress = search->stress;
    struct gpu *gpu = stress->load.run->gpu;
    const uint32_t tiles = stress->launcher.layout.tiles;
    struct check_buffers copy = {.products = stress->checks.products};
    const uint64_t record_bytes = sizeof *copy.records * copy.products * tiles;
    const uint64_t mismatches_before = stress->load.mismatches;
    const size_t mark = gpu_mark(gpu);
    TRY(gpu_allocate_host(gpu, (void *)&copy.records, record_bytes));
    TRY(gpu_allocate_host(gpu, (void *)&copy.stored, tiles * sizeof *copy.stored));
    TRY(gpu_copy(gpu, copy.records, stress->checks.records, record_bytes));
    TRY(gpu_copy(gpu, copy.stored, stress->checks.stored, tiles * sizeof *copy.stored));
    const bool integers = stress->set.kind == INPUT_INTEGERS;
    const uint32_t summed = summed_tiles(&stress->launcher.layout);
    for (uint32_t tile = summed; tile < tiles; tile++) {
        blame_tile(&copy, tiles, tile, integers, record_wrong_tile, search);
    }
    // A wrong partial product spoils its sum too, which is no second fault.
    const bool partials_are_right = stress->load.mismatches == mismatches_before;
    for (uint32_t tile = 0; partials_are_right && tile < summed; tile++) {
        blame_tile(&copy, tiles, tile, integers, record_wrong_tile, search);
    }
    TRY(gpu_release_to(gpu, mark));
    return stress->load.mismatches > mismatches_before ||
           FAIL(&gpu->error, ERROR_DEVICE,
                "the GPU found wrong tiles where the host, from the same records, finds none");
}

static void check_samples(struct fault_search *search, const uint64_t *outputs) {
    struct stress *stress = search->stress;
    const struct layout *layout = &stress->launcher.layout;
    for (unsigned i = 0; i < SAMPLE_COUNT; i++) {
        const struct sample *sample = &stress->samples[i];
        const double actual = sample_decode(layout->precision, outputs[i]);
        if (sample_agrees(sample, actual)) {
            const double error = fabs(actual - sample->expected);
            stress->worst_sample_error =
                fmax(stress->worst_sample_error, error > 0 ? error / sample->tolerance : 0);
        } else if (!search->samples_explained[i]) {
            struct wrong_tile wrong = {CHECK_SAMPLE,
                                       tile_of(layout, sample->place),
                                       stress->checks.products - 1,
                                       SM_UNKNOWN,
                                       0,
                                       0};
            memcpy(&wrong.expected, &sample->expected, sizeof wrong.expected);
            memcpy(&wrong.actual, &actual, sizeof wrong.actual);
            record_fault(search, &wrong, sample->place);
            memset(search->wrong_products, true, sizeof search->wrong_products);
        }
    }
}

bool stress_judge_set(struct stress *stress) {
    struct fault_search search = {.stress = stress};
    struct set_outcome outcome;
    TRY(gpu_copy(stress->load.run->gpu, &outcome, stress->checks.outcome, sizeof outcome));
    if (outcome.right_tiles != stress->launcher.layout.tiles) {
        // The verdict stands even if finding out more goes wrong.
        if (!find_wrong_tiles(&search)) {
            result_judge(&stress->load.trial->result, STATUS_FAIL,
                         "a product was wrong, and then: %s", stress->load.run->gpu->error.message);
            return false;
        }
    }
    check_samples(&search, outcome.samples);

    for (uint32_t i = 0; i < stress->checks.products; i++) {
        stress->products_verified += !search.wrong_products[i];
    }
    for (size_t sm = 0; sm < SM_ID_LIMIT; sm++) {
        stress->load.sm_verified[sm] |= outcome.sm_verified[sm];
    }
    stress->tiles_on_one_sm += outcome.tiles_on_one_sm;
    return true;
}
