#include "workloads/coretest/pass.cuh"

#ifdef __CUDACC__
#include "workloads/coretest/execute.cuh"
#else
#include "coretest_execute.cuh"
#endif

namespace {

__global__ void __launch_bounds__(PASS_THREADS, 1) pass_kernel(const pass pass) {
    const thread_role role = take_role(pass);
    if (role.sm == SM_UNKNOWN) {
        return;
    }
    const slice_work &work = pass.slices[role.slice];
    cast_vote(pass, role,
              !work.table ? run_steps<ROW_SWEPT, uint32_t>(pass, role)
              : work.wide ? run_steps<ROW_64_BIT, uint64_t>(pass, role)
                          : run_steps<ROW_32_BIT, uint32_t>(pass, role));
}

__global__ void __launch_bounds__(PASS_THREADS)
    survey_kernel(sm_claims *claims, survey_answer *answer) {
    if (claim_sm(claims) && threadIdx.x == 0) {
        *answer = answer_survey();
    }
}

} // namespace

cudaError_t launch_pass(const pass *pass, unsigned blocks, cudaStream_t stream) {
    return launch(pass_kernel, {blocks, PASS_THREADS, stream}, *pass);
}

cudaError_t launch_survey(sm_claims *claims, survey_answer *answer, unsigned blocks,
                          cudaStream_t stream) {
    return launch(survey_kernel, {blocks, PASS_THREADS, stream}, claims, answer);
}
