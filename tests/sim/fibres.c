// The threads of one block. A thread runs until it ends or meets a barrier, and after a barrier a
// warp runs as far as it can before the next does, so a missing barrier shows as a wrong answer.
// A fibre whose thread has ended takes the next one: a kernel with no barrier costs no switches.
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { MAX_THREADS = 1024, WARP = 32, STACK_BYTES = 256 * 1024 };

struct barrier {
    unsigned live, arrived, generation;
    unsigned votes[2]; // by the generation's parity: one is read while the next fills
    uint64_t offers[2][WARP];
};

static struct fibre {
    void *jump[5];
    bool made;
    uint3 thread;
    unsigned rank;
    struct barrier *awaited; // NULL when it has no thread
    unsigned generation;
} fibres[MAX_THREADS], launcher, *running;

static struct {
    void (*thread)(const void *);
    const void *closure;
    unsigned size, started;
    uint3 next_thread;
    unsigned fibres_used;
    unsigned warp, lane; // the fibre that is next looked at
    struct barrier whole, warps[MAX_THREADS / WARP];
} block;

static void fibre_main(void);

// The compiler's own jumps make no system call, unlike swapcontext.
__attribute__((noinline)) static void jump_to(struct fibre *fibre) {
    running = fibre;
    __builtin_longjmp(fibre->jump, 1);
}

// Stacks start at different places in a page, or all would share a few sets of the cache.
__attribute__((noinline)) static void make_and_enter(struct fibre *fibre) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_size = STACK_BYTES - (size_t)block.fibres_used * 448 % 4096;
    context.uc_stack.ss_sp = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    makecontext(&context, fibre_main, 0);
    running = fibre;
    setcontext(&context);
}

static struct fibre *next_fibre(void) {
    if (block.started < block.size) {
        return &fibres[block.fibres_used++];
    }
    if (block.whole.live == 0) {
        return &launcher;
    }
    for (unsigned tried = 0; tried < block.fibres_used; tried += WARP) {
        for (unsigned i = 0; i < WARP; i++) {
            struct fibre *fibre = &fibres[block.warp * WARP + block.lane++ % WARP];
            if (fibre->awaited && fibre->awaited->generation != fibre->generation) {
                return fibre;
            }
        }
        block.warp = (block.warp + 1) * WARP < block.fibres_used ? block.warp + 1 : 0;
        block.lane = 0;
    }
    fputs("simulator: misuse: the threads of a block wait at different barriers\n", stderr);
    abort();
}

static void yield(void) {
    if (!__builtin_setjmp(running->jump)) {
        running->made = true;
        struct fibre *next = next_fibre();
        if (next->made) {
            jump_to(next);
        }
        make_and_enter(next);
    }
}

static void open_if_full(struct barrier *barrier) {
    if (barrier->arrived > 0 && barrier->arrived == barrier->live) {
        barrier->arrived = 0;
        barrier->generation++;
    }
}

static void leave(struct barrier *barrier) {
    barrier->live--;
    open_if_full(barrier);
}

static uint3 after(uint3 thread, dim3 size) {
    if (thread.x + 1 < size.x) {
        return (uint3){thread.x + 1, thread.y, thread.z};
    }
    return thread.y + 1 < size.y ? (uint3){0, thread.y + 1, thread.z} : (uint3){0, 0, thread.z + 1};
}

static void fibre_main(void) {
    for (;;) {
        while (block.started < block.size) {
            const unsigned rank = running->rank = block.started++;
            sim_place.thread = running->thread = block.next_thread;
            block.next_thread = after(block.next_thread, sim_place.block_size);
            block.thread(block.closure);
            leave(&block.whole);
            leave(&block.warps[rank / WARP]);
        }
        running->awaited = NULL;
        yield();
    }
}

static inline void wait_at(struct barrier *barrier, bool vote, uint64_t offered) {
    unsigned parity = barrier->generation % 2;
    if (barrier->arrived++ == 0) {
        barrier->votes[parity] = 0;
        memset(barrier->offers[parity], 0, sizeof barrier->offers[parity]);
    }
    barrier->votes[parity] += vote;
    barrier->offers[parity][running->rank % WARP] = offered;
    running->awaited = barrier;
    running->generation = barrier->generation;
    open_if_full(barrier);
    yield();
    sim_place.thread = running->thread;
}

unsigned sim_block_barrier(bool vote) {
    wait_at(&block.whole, vote, 0);
    return block.whole.votes[running->generation % 2];
}

const uint64_t *sim_warp_exchange(uint64_t offered) {
    struct barrier *warp = &block.warps[running->rank / WARP];
    wait_at(warp, false, offered);
    return warp->offers[running->generation % 2];
}

void sim_run_block(void (*thread)(const void *), const void *closure) {
    block.thread = thread;
    block.closure = closure;
    block.size = sim_place.block_size.x * sim_place.block_size.y * sim_place.block_size.z;
    block.started = block.fibres_used = block.warp = block.lane = 0;
    block.next_thread = (uint3){0, 0, 0};
    block.whole.live = block.size;
    for (unsigned first = 0; first < block.size; first += WARP) {
        block.warps[first / WARP].live = (unsigned)min_u64(WARP, block.size - first);
    }
    running = &launcher;
    yield();
}
