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
} fibres[MAX_THREADS], scheduler, *running;

static struct {
    void (*thread)(const void *);
    const void *closure;
    unsigned size, started;
    struct barrier whole, warps[MAX_THREADS / WARP];
} block;

// The compiler's own jumps make no system call, unlike swapcontext.
__attribute__((noinline)) static void jump_to(struct fibre *fibre) {
    running = fibre;
    __builtin_longjmp(fibre->jump, 1);
}

__attribute__((noinline)) static void switch_to(struct fibre *fibre, void (*go)(struct fibre *)) {
    if (!__builtin_setjmp(running->jump)) {
        go(fibre);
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

static void fibre_main(void) {
    for (;;) {
        while (block.started < block.size) {
            unsigned rank = block.started++;
            dim3 size = sim_place.block_size;
            running->rank = rank;
            running->thread =
                (uint3){rank % size.x, rank / size.x % size.y, rank / size.x / size.y};
            sim_place.thread = running->thread;
            block.thread(block.closure);
            leave(&block.whole);
            leave(&block.warps[rank / WARP]);
        }
        running->awaited = NULL;
        switch_to(&scheduler, jump_to);
    }
}

static void make_and_enter(struct fibre *fibre) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_size = STACK_BYTES;
    context.uc_stack.ss_sp = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    makecontext(&context, fibre_main, 0);
    fibre->made = true;
    running = fibre;
    setcontext(&context);
}

static void wait_at(struct barrier *barrier, bool vote, uint64_t offered) {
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
    switch_to(&scheduler, jump_to);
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

// False when all of them still wait.
static bool resume(struct fibre *first, unsigned count) {
    bool moved = false;
    for (struct fibre *fibre = first; fibre < first + count; fibre++) {
        if (fibre->awaited && fibre->awaited->generation != fibre->generation) {
            switch_to(fibre, jump_to);
            moved = true;
        }
    }
    return moved;
}

void sim_run_block(void (*thread)(const void *), const void *closure) {
    block.thread = thread;
    block.closure = closure;
    block.size = sim_place.block_size.x * sim_place.block_size.y * sim_place.block_size.z;
    block.started = 0;
    block.whole.live = block.size;
    for (unsigned first = 0; first < block.size; first += WARP) {
        block.warps[first / WARP].live = (unsigned)min_u64(WARP, block.size - first);
    }

    running = &scheduler;
    unsigned used = 0;
    while (block.started < block.size) {
        struct fibre *fibre = &fibres[used++];
        switch_to(fibre, fibre->made ? jump_to : make_and_enter);
    }
    while (block.whole.live > 0) {
        bool moved = false;
        for (unsigned first = 0; first < used; first += WARP) {
            while (resume(&fibres[first], (unsigned)min_u64(WARP, used - first))) {
                moved = true;
            }
        }
        if (!moved) {
            fputs("simulator: misuse: the threads of a block wait at different barriers\n", stderr);
            abort();
        }
    }
}
