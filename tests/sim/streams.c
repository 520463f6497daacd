// Streams and events. Work is done as it is queued, and events read a modelled clock.
#include "peers.h"
#include "runtime.h"

#include <math.h>
#include <stdlib.h>

struct CUstream_st {
    int priority;
};

struct CUevent_st {
    double seconds; // NaN until recorded
};

static double now;

void sim_pass_time(double seconds) {
    now += seconds;
}

void sim_spend(double seconds) {
    sim_pass_time(seconds * (double)sim_setting("slow", sim_gpu(), 1));
}

cudaError_t sim_check_stream(cudaStream_t stream) {
    // The read lets ASan see a stream that was destroyed.
    bool valid = stream && stream->priority <= 0;
    return valid ? cudaSuccess : sim_misuse("the default stream does not order against ours");
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
    *leastPriority = 0;
    *greatestPriority = -1;
    return sim_context_call(__func__);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority) {
    (void)flags;
    SIM_CHECK(sim_context_call(__func__));
    *pStream = malloc(sizeof **pStream);
    (*pStream)->priority = priority;
    sim_hold(1);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    free(stream);
    sim_hold(-1);
    return sim_context_call(__func__);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    SIM_CHECK(sim_context_call(__func__));
    return sim_check_stream(stream);
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    SIM_CHECK(sim_context_call(__func__));
    return sim_check_stream(stream);
}

cudaError_t cudaDeviceSynchronize(void) {
    return sim_context_call(__func__);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    (void)flags;
    SIM_CHECK(sim_context_call(__func__));
    return isnan(event->seconds) ? sim_misuse("a wait for an event that was never recorded")
                                 : sim_check_stream(stream);
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    SIM_CHECK(sim_context_call(__func__));
    *event = malloc(sizeof **event);
    (*event)->seconds = NAN;
    sim_hold(1);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    free(event);
    sim_hold(-1);
    return sim_context_call(__func__);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    SIM_CHECK(sim_context_call(__func__));
    event->seconds = now;
    return sim_check_stream(stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    (void)event;
    return sim_context_call(__func__);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    SIM_CHECK(sim_context_call(__func__));
    *ms = (float)((end->seconds - start->seconds) * 1e3);
    return isnan(*ms) ? sim_misuse("the time of an event that was never recorded") : cudaSuccess;
}
