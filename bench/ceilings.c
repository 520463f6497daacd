// The rates of plain CUDA calls on the first GPU, as JSON: the peers of gpubench's own figures.
// It uses none of gpubench's GPU layer, so that a mistake there cannot move both sides of a ratio.
//
// Usage: ceilings [BYTES]. Without BYTES, calls on the device take 4 GiB, or a third of the free
// memory, and copies over the link 256 MiB.
#include "core/random.h"
#include "core/statistics.h"
#include "core/units.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 21, FILL_BYTE = 0x5a };

#define MUST(call) must(call, #call)

static void must(cudaError_t code, const char *call) {
    if (code != cudaSuccess) {
        fprintf(stderr, "ceilings: %s: %s\n", call, cudaGetErrorString(code));
        exit(EXIT_FAILURE);
    }
}

// Without `from` it is a memset. The repeats are queued back to back, after a warm-up.
static double median_rate(void *to, const void *from, uint64_t bytes) {
    cudaEvent_t ends[REPEATS + 1];
    for (size_t i = 0; i <= REPEATS; i++) {
        MUST(cudaEventCreate(&ends[i]));
    }
    for (size_t i = 0; i <= REPEATS; i++) {
        MUST(from ? cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, NULL)
                  : cudaMemsetAsync(to, FILL_BYTE, bytes, NULL));
        MUST(cudaEventRecord(ends[i], NULL));
    }
    MUST(cudaDeviceSynchronize());
    double seconds[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        float milliseconds = 0;
        MUST(cudaEventElapsedTime(&milliseconds, ends[i], ends[i + 1]));
        seconds[i] = milliseconds / 1e3;
    }
    return (double)bytes / summarise(seconds, REPEATS).median;
}

static void print_ceilings(uint64_t device_bytes, uint64_t link_bytes) {
    void *host = NULL;
    void *source = NULL;
    void *target = NULL;
    MUST(cudaMallocHost(&host, link_bytes));
    MUST(cudaMalloc(&source, device_bytes));
    MUST(cudaMalloc(&target, device_bytes));
    for (uint64_t i = 0; i < link_bytes / sizeof(uint64_t); i++) {
        ((uint64_t *)host)[i] = random_bits(1, i);
    }
    for (uint64_t done = 0; done < device_bytes; done += link_bytes) {
        MUST(cudaMemcpy((char *)source + done, host, min_u64(link_bytes, device_bytes - done),
                        cudaMemcpyDefault));
    }
    printf("{\"host-to-device\": %g, ", median_rate(target, host, link_bytes));
    printf("\"device-to-host\": %g, ", median_rate(host, source, link_bytes));
    printf("\"device-to-device\": %g, ", 2 * median_rate(target, source, device_bytes));
    printf("\"memset\": %g}\n", median_rate(target, NULL, device_bytes));
}

int main(int argc, char **argv) {
    uint64_t bytes = 0;
    struct error error;
    if (argc > 2 || (argc == 2 && (!parse_count(argv[1], &bytes, &error) || bytes == 0))) {
        fprintf(stderr, "usage: ceilings [BYTES], such as 256M\n");
        return EXIT_FAILURE;
    }
    if (bytes > 0) {
        print_ceilings(bytes, bytes);
        return EXIT_SUCCESS;
    }
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    MUST(cudaMemGetInfo(&free_bytes, &total_bytes));
    bytes = min_u64(4 * GIB, free_bytes / 3 / MIB * MIB);
    print_ceilings(bytes, min_u64(bytes, 256 * MIB));
    return EXIT_SUCCESS;
}
