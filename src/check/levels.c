#include "check/levels.h"

#include "gpubench/scale.h"

#define QUICK_MATMUL_DURATION BY_BUILD("370ms", "50ms")
#define QUICK_MATMUL_SIZE BY_BUILD("4096", "96")
#define QUICK_MATMUL_MEMORY BY_BUILD("1G", "1M")
#define QUICK_GAUSSIAN_SIZE BY_BUILD("2048", "48")
#define STANDARD_MATMUL_DURATION BY_BUILD("25s", "100ms")
#define STANDARD_TRAIN_DURATION BY_BUILD("15s", "1ms")
#define CHECK_TRAIN_SIZE BY_BUILD(NULL, "--size=128")
#define STANDARD_CORETEST_ROUNDS BY_BUILD("8", "2")
#define STANDARD_GAUSSIAN_SIZE BY_BUILD("8192", "48")
#define BURN_GAUSSIAN_SIZE BY_BUILD("65536", "64")
#define STANDARD_CORETEST_VARIANTS BY_BUILD("all", "fp32,memory,speed")
#define BURN_CORETEST_LAST_VARIANTS BY_BUILD("sweep", "memory")
#define CHECK_CORETEST_VARIANTS BY_BUILD(NULL, "--variant=fp32,speed")
#define CHECK_CORETEST_INSTRUCTIONS BY_BUILD(NULL, "--instruction=fma.rn.f32")
#define CHECK_VECSUB_SIZE BY_BUILD("32M", "32K")
#define BURN_DEFAULT_SECONDS BY_BUILD(600.0, 1.0)

// Every level ends with a scrub, so that the card is left clean. In the longer ones coretest
// follows the loads, while the card is hot.
static const struct level_step QUICK[] = {
    {.words = {"sensors"}},
    {.words = {"memtest", "--variant", "address-lines,own-address,inversions-random"}},
    {.words = {"coretest", CHECK_CORETEST_VARIANTS, CHECK_CORETEST_INSTRUCTIONS}},
    {.words = {"matmul-stress", "--duration", QUICK_MATMUL_DURATION, "--size", QUICK_MATMUL_SIZE,
               "--memory", QUICK_MATMUL_MEMORY}},
    {.words = {"gaussian", "--matrix", "random", "--size", QUICK_GAUSSIAN_SIZE}},
    {.words = {"vecsub", "--variant", "tuned", "--size", CHECK_VECSUB_SIZE}},
    {.words = {"bandwidth"}},
    {.words = {"links"}},
    {.words = {"scrub"}},
    {.words = {NULL}},
};

static const struct level_step STANDARD[] = {
    {.words = {"sensors"}},
    {.words = {"memtest"}},
    {.words = {"matmul-stress", "--duration", STANDARD_MATMUL_DURATION}},
    {.words = {"train-step", "--duration", STANDARD_TRAIN_DURATION, CHECK_TRAIN_SIZE}},
    {.words = {"coretest", "--variant", STANDARD_CORETEST_VARIANTS, "--rounds",
               STANDARD_CORETEST_ROUNDS, CHECK_CORETEST_INSTRUCTIONS}},
    {.words = {"gaussian", "--matrix", "random", "--size", STANDARD_GAUSSIAN_SIZE, "--precision",
               "all"}},
    {.words = {"vecsub", "--variant", "tuned", "--size", CHECK_VECSUB_SIZE}},
    {.words = {"matadd-managed"}},
    {.words = {"bandwidth"}},
    {.words = {"links"}},
    {.words = {"scrub"}},
    {.words = {NULL}},
};

static const struct level_step BURN[] = {
    {.words = {"sensors"}},
    {.words = {"memtest"}, .share = 0.2},
    {.words = {"matmul-stress"}, .share = 0.35, .repeats = true},
    {.words = {"train-step", CHECK_TRAIN_SIZE}, .share = 0.3, .repeats = true},
    {.words = {"coretest", CHECK_CORETEST_VARIANTS, CHECK_CORETEST_INSTRUCTIONS},
     .share = 0.15,
     .repeats = true},
    {.words = {"coretest", "--variant", BURN_CORETEST_LAST_VARIANTS}},
    {.words = {"gaussian", "--matrix", "random", "--size", BURN_GAUSSIAN_SIZE, "--fit", "20s",
               "--precision", "all"}},
    {.words = {"vecsub", "--variant", "tuned", "--size", CHECK_VECSUB_SIZE}},
    {.words = {"matadd-managed"}},
    {.words = {"bandwidth"}},
    {.words = {"links"}},
    {.words = {"scrub"}},
    {.words = {NULL}},
};

const char *const level_names[] = {"quick", "standard", "burn", NULL};

#define NEVER_TESTED "graphics and video units"

const struct level levels[] = {
    {.steps = QUICK,
     .must_show = SHOWS_EVERYTHING,
     .left_out = (const char *const[]){"managed memory, the longer memory tests, coretest's "
                                       "sweep and a training step: they need --level standard",
                                       "long work at full heat: it needs --level burn",
                                       NEVER_TESTED, NULL}},
    {.steps = STANDARD,
     .must_show = SHOWS_EVERYTHING,
     .left_out = (const char *const[]){"long work at full heat: it needs --level burn",
                                       NEVER_TESTED, NULL}},
    {.steps = BURN,
     .must_show = SHOWS_EVERYTHING,
     .default_seconds = BURN_DEFAULT_SECONDS,
     .left_out = (const char *const[]){NEVER_TESTED, NULL}},
};
