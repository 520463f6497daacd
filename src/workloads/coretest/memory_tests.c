// The variant `memory`.
#include "core/random.h"
#include "gpubench/scale.h"
#include "workloads/coretest/memories.h"
#include "workloads/coretest/variants.h"

#define CORETEST_MEMORY_PATTERNS BY_BUILD(8, 2)

struct memory {
    const char *name;
    memory_launcher *launch;
    uint32_t words;
    int readings; // of each word
    int architecture;
};

struct memory_work {
    const struct memory *memory;
    struct memory_pass pass;
};

static cudaError_t queue(const void *context, unsigned blocks, cudaStream_t stream) {
    const struct memory_work *work = context;
    return work->memory->launch(&work->pass, blocks, stream);
}

static void add_faults(const struct round *round, const struct memory *memory,
                       const struct memory_log *log) {
    // When every SM sees wrong words, the copy in device memory is the likelier culprit.
    const bool everywhere = log->wrong_sms > 1 && log->wrong_sms == round->runner->sms.count;
    for (int sm = 0; sm < SM_ID_LIMIT; sm++) {
        round->summary->mismatches += log->wrong_words[sm];
        round->summary->wrong[sm] |= log->wrong_words[sm] > 0 && !everywhere;
    }
    for (uint32_t i = 0; i < min_u64(log->wrong_sms, MEMORY_FAULTS_KEPT); i++) {
        const struct memory_fault *seen = &log->faults[i];
        unit_summary_add_fault(round->summary,
                               &(struct fault){
                                   .instruction = memory->name,
                                   .sm = everywhere ? UNKNOWN : (int)seen->sm,
                                   .scheduler = everywhere ? UNKNOWN : (int)seen->scheduler,
                                   .lane = everywhere ? UNKNOWN : (int)seen->lane,
                                   .against_reference = everywhere,
                                   .has_values = true,
                                   .operand_count = 1,
                                   .operand_bits = {32},
                                   .result_bits = 32,
                                   .operands = {seen->index * sizeof(uint32_t)},
                                   .expected = seen->expected,
                                   .actual = seen->actual,
                               });
    }
}

static bool test_memory(const struct round *round, const struct memory_work *work) {
    const struct sm_list *sms = &round->runner->sms;
    struct memory_log log;
    const struct every_sm_launch launch = {queue, work, work->pass.log, sizeof log};
    TRY(run_continues(round->run) && gpu_run_on_every_sm(round->run->gpu, &launch, &log));
    for (uint32_t i = 0; i < sms->count; i++) {
        const uint32_t sm = sms->ids[i];
        round->summary->missed[sm] |= log.claims.claimed[sm] ? 0 : ALL_SCHEDULERS;
        round->summary->results_verified +=
            log.claims.claimed[sm] && !log.wrong_words[sm]
                ? (uint64_t)work->memory->words * work->memory->readings
                : 0;
    }
    add_faults(round, work->memory, &log);
    return true;
}

bool test_memories(const struct round *round) {
    struct gpu *gpu = round->run->gpu;
    const struct device *device = &gpu->device;
    const uint32_t shared_words = (uint32_t)(device->max_shared_bytes_per_block / sizeof(uint32_t));
    // The L1 and shared memory are one store on most cards, so the L1 is about this large.
    const uint32_t l1_words = (uint32_t)(device->shared_bytes_per_sm / sizeof(uint32_t));
    const struct memory memories[] = {
        {"registers", launch_register_test, MEMORY_THREADS * REGISTERS_HELD, 1, 0},
        {"shared-memory", launch_shared_test, shared_words, 1, 0},
        {"l1-cache", launch_l1_test, l1_words, 2, 0},
        {"constant-cache", launch_constant_test, CONSTANT_WORDS, 2, 0},
        {"tma-copy", launch_tma_test, COPY_WORDS, 2, 90},
        {"cluster-shared-memory", launch_cluster_test, COPY_WORDS, 1, 90},
    };
    const uint64_t source_words = max_u64(memories[0].words, l1_words);
    const size_t mark = gpu_mark(gpu);
    struct memory_work work = {.pass.injected_sm = (uint32_t)round->injected_sm};
    uint32_t *source = NULL;
    uint32_t *words = NULL;
    TRY(gpu_allocate(gpu, &source, source_words * sizeof *source));
    TRY(gpu_allocate(gpu, &work.pass.scratch,
                     sizeof(uint32_t) * COPY_WORDS * round->runner->sm_limit));
    TRY(gpu_allocate(gpu, &work.pass.log, sizeof *work.pass.log));
    TRY(gpu_allocate_host(gpu, &words, source_words * sizeof *words));
    work.pass.source = source;

    for (uint32_t i = 0; i < CORETEST_MEMORY_PATTERNS; i++) {
        work.pass.pattern =
            (struct word_pattern){(uint32_t)random_bits(round->key, i / 2), i % 2 ? UINT32_MAX : 0};
        for (uint32_t word = 0; word < source_words; word++) {
            words[word] = word_pattern_at(work.pass.pattern, word);
        }
        TRY(gpu_copy(gpu, source, words, source_words * sizeof *words));
        for (work.memory = memories; work.memory < memories + COUNT_OF(memories); work.memory++) {
            work.pass.words = work.memory->words;
            TRY(work.memory->architecture > round->runner->architecture ||
                test_memory(round, &work));
        }
        work.pass.injected_sm = SM_UNKNOWN;
    }
    return gpu_release_to(gpu, mark);
}
