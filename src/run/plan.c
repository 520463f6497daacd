// Expands a job's lists of sizes, precisions, variants and shapes into trials.
#include "run/plan.h"

#include "core/allocate.h"
#include "core/lists.h"
#include "core/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Indices into a table, in the order in which they run.
struct choice {
    int items[LIST_LIMIT];
    size_t count;
};

struct axes {
    struct choice variants, precisions;
    struct extent_list shapes;
};

static bool in_option(const char *name, struct error *error) {
    error_prefix(error, "--%s", name);
    return false;
}

static void choose(struct choice *choice, int index) {
    for (size_t i = 0; i < choice->count; i++) {
        if (choice->items[i] == index) {
            return;
        }
    }
    choice->items[choice->count++] = index;
}

static bool is_all(const char *text) {
    return text && strcasecmp(text, "all") == 0;
}

static bool choose_named(const char *text, const char *const *names, size_t stride,
                         struct choice *choice, struct error *error) {
    struct split_list list;
    TRY(list_split(text, &list, error));
    for (size_t i = 0; i < list.count; i++) {
        int index = 0;
        TRY(parse_name(list.items[i], names, stride, &index, error));
        choose(choice, index);
    }
    return true;
}

static bool choose_variants(struct job *job, const char *text, struct choice *choice,
                            struct error *error) {
    job->variants_named = text && !is_all(text);
    for (int i = 0; job->workload->variants[i].name; i++) {
        const struct variant *variant = &job->workload->variants[i];
        if (!job->variants_named && !(text ? variant->stands_for_another : variant->on_request)) {
            choose(choice, i);
        }
    }
    return !job->variants_named ||
           choose_named(text, NAMES_OF(job->workload->variants, name), choice, error) ||
           in_option("variant", error);
}

static bool choose_precisions(struct job *job, const char *text, struct choice *choice,
                              struct error *error) {
    const char *names[PRECISION_COUNT + 1] = {0};
    int offered[PRECISION_COUNT] = {0};
    size_t count = 0;
    job->precisions_named = text && !is_all(text);
    unsigned wanted = text || !job->default_precisions ? PRECISIONS_ALL : job->default_precisions;
    for (int precision = 0; precision < PRECISION_COUNT; precision++) {
        if (job->workload->precisions & wanted & PRECISION_BIT(precision)) {
            names[count] = precision_name((enum precision)precision);
            offered[count++] = precision;
        }
    }
    if (job->precisions_named) {
        TRY(choose_named(text, NAMES_IN(names), choice, error) || in_option("precision", error));
    } else {
        // A workload with no precisions still makes one round.
        for (size_t i = 0; i < max_u64(count, 1); i++) {
            choose(choice, (int)i);
        }
    }
    for (size_t i = 0; i < choice->count; i++) {
        choice->items[i] = offered[choice->items[i]];
    }
    return true;
}

static const struct option_spec *shape_option(const struct workload *workload) {
    for (const struct option_spec *option = workload->options; option && option->name; option++) {
        if (option->kind == OPTION_SHAPES) {
            return option;
        }
    }
    return NULL;
}

static bool read_shapes(const struct workload *workload, const char *text,
                        struct extent_list *shapes, struct error *error) {
    const struct option_spec *option = shape_option(workload);
    if (!text) {
        shapes->count = 1;
        return true;
    }
    struct extent_rules rules = {
        .two_sides = option->two_sides, .min = option->min, .max = option->max};
    TRY(parse_extents(text, rules, shapes, error) || in_option(option->name, error));
    for (size_t i = 0; i < shapes->count; i++) {
        if (option->square_by_default && shapes->items[i].y == 0) {
            shapes->items[i].y = shapes->items[i].x;
        }
        struct extent shape = shapes->items[i];
        if (option->max && shape.x * shape.y > option->max) {
            return FAIL(error, ERROR_INPUT,
                        "--%s: %" PRIu64 "x%" PRIu64 " is over the limit of %" PRIu64 " in all",
                        option->name, shape.x, shape.y, option->max);
        }
    }
    return true;
}

static struct extent_rules size_rules(const struct workload *workload) {
    return (struct extent_rules){.shares = workload->size_kind == SIZE_BYTES,
                                 .two_sides = workload->size_kind == SIZE_SIDES,
                                 .three_sides = workload->size_kind == SIZE_PRODUCT,
                                 .max = workload->max_size};
}

static bool read_sizes(struct job *job, const char *text, struct error *error) {
    struct extent_list sizes = {0};
    TRY(!text || parse_extents(text, size_rules(job->workload), &sizes, error) ||
        in_option("size", error));
    memcpy(job->sizes, sizes.items, sizeof job->sizes);
    memcpy(job->size_in_range, sizes.in_range, sizeof job->size_in_range);
    job->size_count = sizes.count;
    return true;
}

static bool read_injection(const char *text, struct injection *inject, struct error *error) {
    inject->wanted = text;
    inject->last = text && strcasecmp(text, "last") == 0;
    inject->placed = text && text[0] && !inject->last;
    return !inject->placed || parse_count(text, &inject->where, error) ||
           in_option("inject-fault", error);
}

static bool pairs(const struct job *job, int variant, int precision) {
    unsigned own = job->workload->variants[variant].precisions;
    return !own || own & PRECISION_BIT(precision);
}

// A pair that does not exist is left out, unless that leaves nothing of something named.
static bool check_pairs(const struct job *job, const struct axes *axes, struct error *error) {
    size_t of_variant[LIST_LIMIT] = {0};
    size_t of_precision[PRECISION_COUNT] = {0};
    for (size_t v = 0; v < axes->variants.count; v++) {
        for (size_t p = 0; p < axes->precisions.count; p++) {
            bool exists = pairs(job, axes->variants.items[v], axes->precisions.items[p]);
            of_variant[v] += exists;
            of_precision[p] += exists;
        }
    }
    for (size_t v = 0; v < axes->variants.count; v++) {
        for (size_t p = 0; p < axes->precisions.count; p++) {
            if ((job->variants_named && !of_variant[v]) ||
                (job->precisions_named && !of_precision[p])) {
                return FAIL(error, ERROR_INPUT, "variant %s has no %s; see --help",
                            job->workload->variants[axes->variants.items[v]].name,
                            precision_name((enum precision)axes->precisions.items[p]));
            }
        }
    }
    return true;
}

// Adds `trial` once for each shape.
static bool add_trials(struct job *job, struct trial trial, const struct extent_list *shapes,
                       struct error *error) {
    const struct workload *workload = job->workload;
    const struct variant *variant = &workload->variants[trial.variant];
    const char *default_size =
        variant->default_size ? variant->default_size : workload->default_size;
    TRY(job->size_count || !default_size ||
        parse_extent(default_size, size_rules(workload), &trial.size, error));
    size_t count = variant->ignores_shape ? 1 : shapes->count;
    if (job->trial_count + count > TRIAL_LIMIT) {
        return FAIL(error, ERROR_INPUT, "the lists make more than the limit of %d results a GPU",
                    TRIAL_LIMIT);
    }
    job->trials = must_resize(job->trials, job->trial_count + count, sizeof *job->trials);
    for (size_t i = 0; i < count; i++) {
        trial.shape = variant->ignores_shape ? (struct extent){0} : shapes->items[i];
        job->trials[job->trial_count++] = trial;
    }
    return true;
}

static bool expand(struct job *job, const struct axes *axes, struct error *error) {
    for (size_t s = 0; s < max_u64(job->size_count, 1); s++) {
        for (size_t p = 0; p < axes->precisions.count; p++) {
            for (size_t v = 0; v < axes->variants.count; v++) {
                struct trial trial = {.variant = axes->variants.items[v],
                                      .precision = (enum precision)axes->precisions.items[p],
                                      .size = job->sizes[s],
                                      .size_from_range = job->size_in_range[s]};
                TRY(!pairs(job, trial.variant, (int)trial.precision) ||
                    (job->variants_left_out >> trial.variant & 1) != 0 ||
                    add_trials(job, trial, &axes->shapes, error));
            }
        }
    }
    for (size_t i = 0; job->workload->validate && i < job->trial_count; i++) {
        TRY(job->workload->validate(job, &job->trials[i], error));
    }
    return true;
}

bool job_make(struct job *job, const struct job_settings *settings, struct error *error) {
    const struct workload *workload = job->workload;
    struct axes axes = {0};
    job->seed = settings->seed;
    job->even_if_busy = settings->even_if_busy;
    job->duration = settings->duration;
    job->default_precisions = workload->default_precisions;
    TRY(read_injection(settings->inject, &job->inject, error));
    TRY(read_sizes(job, settings->sizes, error));
    TRY(read_shapes(workload, settings->shapes, &axes.shapes, error));
    TRY(choose_variants(job, settings->variants, &axes.variants, error));
    TRY(!workload->prepare || workload->prepare(job, error));
    TRY(choose_precisions(job, settings->precisions, &axes.precisions, error));
    return check_pairs(job, &axes, error) && expand(job, &axes, error);
}

void job_free(struct job *job) {
    if (job->workload->release) {
        job->workload->release(job);
    }
    free(job->trials);
}

static void describe_size(struct value *params, struct extent size) {
    value_set(params, PARAM_SIZE, size.x ? value_integer((int64_t)size.x) : value_null());
    if (size.y) {
        value_set(params, PARAM_SIZE_Y, value_integer((int64_t)size.y));
    }
    if (size.z) {
        value_set(params, PARAM_SIZE_Z, value_integer((int64_t)size.z));
    }
    if (size.share > 0) {
        value_set(params, "size_ratio", value_real(size.share));
    }
}

void trial_begin(const struct job *job, const struct trial *trial, const char *device,
                 struct result *result) {
    const struct workload *workload = job->workload;
    result_init(result, workload->name, workload->variants[trial->variant].name, device,
                workload->metrics);
    result->policy = job->policy;
    struct value *params = result->params;
    if (workload->size_kind != SIZE_NONE) {
        describe_size(params, trial->size);
    }
    if (workload->precisions) {
        value_set(params, PARAM_PRECISION, value_text(precision_name(trial->precision)));
    }
    if (workload_has_variants(workload)) {
        value_set(params, PARAM_SEED, value_integer((int64_t)job->seed));
    }
    if (job->kernel.file) {
        value_set(params, PARAM_KERNEL, value_text(basename(job->kernel.file)));
        value_set(params, PARAM_DIGEST, value_format("%08" PRIx32, job->kernel.digest));
    }
    struct extent shape = trial->shape;
    if (shape.x) {
        const struct option_spec *option = shape_option(workload);
        value_set(params, option->name,
                  option->two_sides
                      ? value_format("%" PRIu64 "x%" PRIu64, shape.x, max_u64(shape.y, 1))
                      : value_integer((int64_t)shape.x));
    }
}

bool trial_applies(const struct job *job, const struct trial *trial, const struct device *device) {
    const struct device unknown = {0};
    return !job->workload->applies ||
           job->workload->applies(device ? device : &unknown, job, trial);
}

size_t plan_trial_count(const struct plan *plan) {
    size_t count = 0;
    for (size_t j = 0; j < plan->job_count; j++) {
        count += plan->jobs[j].trial_count;
    }
    return count;
}

double plan_default_timeout(const struct plan *plan) {
    // A cold driver on a node of many GPUs can take most of a minute to start.
    static const double TO_START = 60;
    static const double FOR_A_TRIAL = 10;
    double seconds = TO_START;
    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++) {
        seconds += 1.1 * job->duration;
        for (size_t i = 0; i < job->trial_count; i++) {
            const struct workload *workload = job->workload;
            seconds +=
                FOR_A_TRIAL +
                (workload->seconds_needed ? workload->seconds_needed(job, &job->trials[i]) : 0);
        }
    }
    return seconds;
}
