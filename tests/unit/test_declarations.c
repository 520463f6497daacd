// gpubench declares what it uses of NVML, CUPTI, cuBLASLt and cuSOLVER, so that it builds without
// their headers. Here the compiler holds those declarations against each header that is present.
#include "unit.h"

#include "gpu/migration_cupti.h"
#include "linalg/gemm/cublas_api.h"
#include "linalg/lu/cusolver_api.h"
#include "sensors/nvml_api.h"
#include "sensors/sensors.h"

#define SAME_NUMBER(ours, theirs) assert_int_equal(ours, theirs)
#define SAME_SIZE(ours, theirs) SAME_NUMBER(sizeof(ours), sizeof(theirs))
#define SAME_FIELD(our_type, ours, their_type, theirs)                                             \
    SAME_NUMBER(offsetof(our_type, ours), offsetof(their_type, theirs));                           \
    SAME_SIZE((our_type){0}.ours, (their_type){0}.theirs)
#define SAME_TYPE(ours, theirs)                                                                    \
    assert_true(__builtin_types_compatible_p(__typeof__(ours), __typeof__(&(theirs))))
#define WITHOUT_HEADER(name)                                                                       \
    TEST(name) {                                                                                   \
        skip();                                                                                    \
    }

#if __has_include(<nvml.h>)
#include <nvml.h>
#endif

#ifdef NVML_FI_DEV_GET_GPU_RECOVERY_ACTION // older headers lack some of what we use

// With NVIDIA's structures under our tags, the parameter lists can be compared as types.
#define nvml_utilization nvmlUtilization_st
#define nvml_memory nvmlMemory_v2_st
#define nvml_process nvmlProcessInfo_v2_st
#define nvml_event nvmlEventData_st
#define nvml_pci nvmlPciInfo_st
#define nvml_field nvmlFieldValue_st
#define nvml_confidential nvmlConfComputeSystemState_st
// Three of NVIDIA's structures have no tag, so those calls are declared again with ours.
#define nvmlDeviceGetSramEccErrorStatus sram_with_our_tag
#define nvmlDeviceGetGpuFabricInfoV fabric_with_our_tag
unsigned sram_with_our_tag(nvml_device, struct nvml_sram *);
unsigned fabric_with_our_tag(nvml_device, struct nvml_fabric *);
#ifndef NVML_FI_PWR_SMOOTHING_PRIMARY_POWER_FLOOR // the header is older than this call
typedef struct {
    unsigned bUnrepairableMemory;
} nvmlUnrepairableMemoryStatus_v1_t;
#endif
#define nvmlDeviceGetUnrepairableMemoryFlag_v1 unrepairable_with_our_tag
unsigned unrepairable_with_our_tag(nvml_device, struct nvml_unrepairable *);
#define SAME_CALL(name, symbol, parameters) SAME_TYPE(unsigned(*) parameters, symbol);

static void compare_nvml_calls(void){
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    NVML_REQUIRED_CALLS(SAME_CALL) NVML_OPTIONAL_CALLS(SAME_CALL)
#pragma GCC diagnostic pop
}

#undef nvml_utilization
#undef nvml_memory
#undef nvml_process
#undef nvml_event
#undef nvml_pci
#undef nvml_field
#undef nvml_confidential

TEST(nvml) {
    compare_nvml_calls();
    SAME_SIZE(struct nvml_pci, nvmlPciInfo_t);
    SAME_FIELD(struct nvml_pci, domain, nvmlPciInfo_t, domain);
    SAME_FIELD(struct nvml_pci, bus, nvmlPciInfo_t, bus);
    SAME_FIELD(struct nvml_pci, device, nvmlPciInfo_t, device);
    SAME_NUMBER(NVML_FAR_END_IS_SWITCH, NVML_NVLINK_DEVICE_TYPE_SWITCH);
    SAME_NUMBER(NVML_COMMON_LINK_SPEED, NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON);
    SAME_NUMBER(NVML_LINK_SPEED, NVML_FI_DEV_NVLINK_GET_SPEED);
    SAME_NUMBER(NVML_OK, NVML_SUCCESS);
    SAME_NUMBER(NVML_NOT_SUPPORTED, NVML_ERROR_NOT_SUPPORTED);
    SAME_NUMBER(NVML_NO_PERMISSION, NVML_ERROR_NO_PERMISSION);
    SAME_NUMBER(NVML_NOT_FOUND, NVML_ERROR_NOT_FOUND);
    SAME_NUMBER(NVML_NO_DRIVER, NVML_ERROR_DRIVER_NOT_LOADED);
    SAME_NUMBER(NVML_TIMED_OUT, NVML_ERROR_TIMEOUT);
    SAME_NUMBER(NVML_NO_FUNCTION, NVML_ERROR_FUNCTION_NOT_FOUND);
    SAME_NUMBER(NVML_GPU_LOST, NVML_ERROR_GPU_IS_LOST);
    SAME_NUMBER(NVML_RESET_REQUIRED, NVML_ERROR_RESET_REQUIRED);
    SAME_NUMBER(NVML_VERSION_MISMATCH, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
    SAME_NUMBER(NVML_DIE_TEMPERATURE, NVML_TEMPERATURE_GPU);
    SAME_NUMBER(NVML_SM_CLOCK, NVML_CLOCK_SM);
    SAME_NUMBER(NVML_MEMORY_CLOCK, NVML_CLOCK_MEM);
    SAME_NUMBER(NVML_CORRECTED, NVML_MEMORY_ERROR_TYPE_CORRECTED);
    SAME_NUMBER(NVML_UNCORRECTABLE, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
    SAME_NUMBER(NVML_SINCE_DRIVER_LOAD, NVML_VOLATILE_ECC);
    SAME_NUMBER(NVML_XID_EVENTS, nvmlEventTypeXidCriticalError);
    SAME_NUMBER(NVML_UUID_BYTES, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
    SAME_NUMBER(NVML_UNKNOWN_BYTES, NVML_VALUE_NOT_AVAILABLE);
    SAME_NUMBER(NVML_MEMORY_VERSION, nvmlMemory_v2);
    SAME_NUMBER(SLOWDOWN_POWER_CAP, nvmlClocksEventReasonSwPowerCap);
    SAME_NUMBER(SLOWDOWN_HARDWARE, nvmlClocksThrottleReasonHwSlowdown);
    SAME_NUMBER(SLOWDOWN_SOFTWARE_THERMAL, nvmlClocksEventReasonSwThermalSlowdown);
    SAME_NUMBER(SLOWDOWN_HARDWARE_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown);
    SAME_NUMBER(SLOWDOWN_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
    SAME_SIZE(struct nvml_utilization, nvmlUtilization_t);
    SAME_SIZE(struct nvml_process, nvmlProcessInfo_t);
    SAME_SIZE(struct nvml_event, nvmlEventData_t);
    SAME_FIELD(struct nvml_utilization, gpu, nvmlUtilization_t, gpu);
    SAME_FIELD(struct nvml_memory, reserved, nvmlMemory_v2_t, reserved);
    SAME_FIELD(struct nvml_memory, used, nvmlMemory_v2_t, used);
    SAME_FIELD(struct nvml_process, pid, nvmlProcessInfo_t, pid);
    SAME_FIELD(struct nvml_process, bytes, nvmlProcessInfo_t, usedGpuMemory);
    SAME_FIELD(struct nvml_event, type, nvmlEventData_t, eventType);
    SAME_FIELD(struct nvml_event, data, nvmlEventData_t, eventData);
}

TEST(nvml_health) {
    SAME_NUMBER(NVML_BAD_ARGUMENT, NVML_ERROR_INVALID_ARGUMENT);
    SAME_NUMBER(NVML_NO_POWER, NVML_ERROR_INSUFFICIENT_POWER);
    SAME_NUMBER(NVML_INTERRUPT_TROUBLE, NVML_ERROR_IRQ_ISSUE);
    SAME_NUMBER(NVML_CORRUPT_INFOROM, NVML_ERROR_CORRUPTED_INFOROM);
    SAME_NUMBER(NVML_INTERNAL_ERROR, NVML_ERROR_UNKNOWN);
    SAME_NUMBER(NVML_OVER_LIFETIME, NVML_AGGREGATE_ECC);
    SAME_NUMBER(NVML_SLOWDOWN_THRESHOLD, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);
    SAME_NUMBER(NVML_MEMORY_THRESHOLD, NVML_TEMPERATURE_THRESHOLD_MEM_MAX);
    SAME_NUMBER(NVML_OPERATING_THRESHOLD, NVML_TEMPERATURE_THRESHOLD_GPU_MAX);
    SAME_NUMBER(NVML_VGPU_GUEST, NVML_GPU_VIRTUALIZATION_MODE_VGPU);
    SAME_NUMBER(NVML_RETIRED_CORRECTED, NVML_FI_DEV_RETIRED_SBE);
    SAME_NUMBER(NVML_RETIRED_UNCORRECTABLE, NVML_FI_DEV_RETIRED_DBE);
    SAME_NUMBER(NVML_RETIREMENT_PENDING, NVML_FI_DEV_RETIRED_PENDING);
    SAME_NUMBER(NVML_LINK_FLIT_ERRORS, NVML_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL);
    SAME_NUMBER(NVML_LINK_DATA_ERRORS, NVML_FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL);
    SAME_NUMBER(NVML_LINK_REPLAYS, NVML_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL);
    SAME_NUMBER(NVML_LINK_RECOVERIES, NVML_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL);
    SAME_NUMBER(NVML_MEMORY_TEMPERATURE, NVML_FI_DEV_MEMORY_TEMP);
    SAME_NUMBER(NVML_LINKS_TO_SWITCH, NVML_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT);
    SAME_NUMBER(NVML_RECOVERY_ACTION, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
    SAME_NUMBER(NVML_UNSIGNED_LONG_LONG, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG);
    SAME_NUMBER(NVML_SRAM_VERSION, nvmlEccSramErrorStatus_v1);
    SAME_NUMBER(NVML_FABRIC_VERSION, nvmlGpuFabricInfo_v2);
    SAME_NUMBER(RECOVERY_REBOOT, NVML_GPU_RECOVERY_ACTION_NODE_REBOOT);
    SAME_NUMBER(RECOVERY_DRAIN_PEER_TRAFFIC, NVML_GPU_RECOVERY_ACTION_DRAIN_P2P);
    SAME_NUMBER(FABRIC_NOT_STARTED, NVML_GPU_FABRIC_STATE_NOT_STARTED);
    SAME_NUMBER(FABRIC_COMPLETED, NVML_GPU_FABRIC_STATE_COMPLETED);
    SAME_SIZE(struct nvml_field, nvmlFieldValue_t);
    SAME_SIZE(struct nvml_confidential, nvmlConfComputeSystemState_t);
    SAME_FIELD(struct nvml_field, type, nvmlFieldValue_t, valueType);
    SAME_FIELD(struct nvml_field, code, nvmlFieldValue_t, nvmlReturn);
    SAME_FIELD(struct nvml_field, value, nvmlFieldValue_t, value);
    SAME_FIELD(struct nvml_sram, lifetime_parity, nvmlEccSramErrorStatus_t, aggregateUncParity);
    SAME_FIELD(struct nvml_sram, threshold_exceeded, nvmlEccSramErrorStatus_t, bThresholdExceeded);
    SAME_FIELD(struct nvml_fabric, status, nvmlGpuFabricInfo_v2_t, status);
    SAME_FIELD(struct nvml_fabric, state, nvmlGpuFabricInfo_v2_t, state);
    SAME_FIELD(struct nvml_confidential, enabled, nvmlConfComputeSystemState_t, ccFeature);
    SAME_FIELD(struct nvml_event, gpu_instance, nvmlEventData_t, gpuInstanceId);
    SAME_SIZE(struct nvml_unrepairable, nvmlUnrepairableMemoryStatus_v1_t);
    SAME_NUMBER(NVML_BLOCKED, NVML_ERROR_OPERATING_SYSTEM);
    SAME_NUMBER(NVML_NOT_READY, NVML_ERROR_NOT_READY);
    SAME_NUMBER(NVML_PASSED_THROUGH, NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH);
}

TEST(nvml_fabric) {
    SAME_FIELD(struct nvml_fabric, health, nvmlGpuFabricInfo_v2_t, healthMask);
    SAME_NUMBER(FABRIC_BANDWIDTH_DEGRADED, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW);
    SAME_NUMBER(FABRIC_ROUTE_RECOVERING, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_RECOVERY);
    SAME_NUMBER(FABRIC_ROUTE_UNHEALTHY, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY);
    SAME_NUMBER(FABRIC_TIMEOUT_RECOVERING,
                NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ACCESS_TIMEOUT_RECOVERY);
#ifdef NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_INCORRECT_CONFIGURATION
    SAME_NUMBER(FABRIC_MISCONFIGURED, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_INCORRECT_CONFIGURATION);
#endif
    SAME_NUMBER(NVML_LINK_MALFORMED_PACKETS, NVML_FI_DEV_NVLINK_COUNT_MALFORMED_PACKET_ERRORS);
    SAME_NUMBER(NVML_LINK_OVERRUNS, NVML_FI_DEV_NVLINK_COUNT_BUFFER_OVERRUN_ERRORS);
    SAME_NUMBER(NVML_LINK_RECEIVE_ERRORS, NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS);
    SAME_NUMBER(NVML_LINK_REMOTE_ERRORS, NVML_FI_DEV_NVLINK_COUNT_RCV_REMOTE_ERRORS);
    SAME_NUMBER(NVML_LINK_HEADER_ERRORS, NVML_FI_DEV_NVLINK_COUNT_RCV_GENERAL_ERRORS);
    SAME_NUMBER(NVML_LINK_INTEGRITY_ERRORS, NVML_FI_DEV_NVLINK_COUNT_LOCAL_LINK_INTEGRITY_ERRORS);
    SAME_NUMBER(NVML_LINK_RECOVERY_EVENTS, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS);
    SAME_NUMBER(NVML_LINK_EFFECTIVE_ERRORS, NVML_FI_DEV_NVLINK_COUNT_EFFECTIVE_ERRORS);
    SAME_NUMBER(NVML_LINK_EFFECTIVE_BER, NVML_FI_DEV_NVLINK_COUNT_EFFECTIVE_BER);
    SAME_NUMBER(NVML_LINK_SYMBOL_ERRORS, NVML_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS);
    SAME_NUMBER(NVML_LINK_SYMBOL_BER, NVML_FI_DEV_NVLINK_COUNT_SYMBOL_BER);
}
#else
WITHOUT_HEADER(nvml_fabric)
WITHOUT_HEADER(nvml)
WITHOUT_HEADER(nvml_health)
#endif

#if __has_include(<cupti_activity.h>)
#include <cupti_activity.h>

#define COUNTER(name) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_##name

TEST(cupti) {
    SAME_NUMBER(ACTIVITY_SUCCESS, CUPTI_SUCCESS);
    SAME_NUMBER(ACTIVITY_UNIFIED_MEMORY, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    SAME_NUMBER(ACTIVITY_FLUSH_COMPLETED, CUPTI_ACTIVITY_FLAG_NONE);
    SAME_NUMBER(COUNTER_SCOPE_ONE_DEVICE, COUNTER(SCOPE_PROCESS_SINGLE_DEVICE));
    SAME_NUMBER(COUNTER_BYTES_TO_DEVICE, COUNTER(KIND_BYTES_TRANSFER_HTOD));
    SAME_NUMBER(COUNTER_BYTES_TO_HOST, COUNTER(KIND_BYTES_TRANSFER_DTOH));
    SAME_NUMBER(COUNTER_CPU_FAULT, COUNTER(KIND_CPU_PAGE_FAULT_COUNT));
    SAME_NUMBER(COUNTER_GPU_FAULTS, COUNTER(KIND_GPU_PAGE_FAULT));
    SAME_NUMBER(sizeof(struct counter_config), sizeof(CUpti_ActivityUnifiedMemoryCounterConfig));
    SAME_FIELD(struct counter_config, scope, CUpti_ActivityUnifiedMemoryCounterConfig, scope);
    SAME_FIELD(struct counter_config, kind, CUpti_ActivityUnifiedMemoryCounterConfig, kind);
    SAME_FIELD(struct counter_config, device, CUpti_ActivityUnifiedMemoryCounterConfig, deviceId);
    SAME_FIELD(struct counter_config, enable, CUpti_ActivityUnifiedMemoryCounterConfig, enable);
    SAME_FIELD(struct counter_record, activity, CUpti_ActivityUnifiedMemoryCounter3, kind);
    SAME_FIELD(struct counter_record, kind, CUpti_ActivityUnifiedMemoryCounter3, counterKind);
    SAME_FIELD(struct counter_record, value, CUpti_ActivityUnifiedMemoryCounter3, value);
    SAME_FIELD(struct counter_record, start, CUpti_ActivityUnifiedMemoryCounter3, start);
}
#else
WITHOUT_HEADER(cupti)
#endif

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>

TEST(cublas) {
    SAME_NUMBER(LT_SUCCESS, CUBLAS_STATUS_SUCCESS);
    SAME_NUMBER(LT_ALLOC_FAILED, CUBLAS_STATUS_ALLOC_FAILED);
    SAME_NUMBER(LT_ARCH_MISMATCH, CUBLAS_STATUS_ARCH_MISMATCH);
    SAME_NUMBER(LT_NOT_SUPPORTED, CUBLAS_STATUS_NOT_SUPPORTED);
    SAME_NUMBER(LT_COMPUTE_32F, CUBLAS_COMPUTE_32F);
    SAME_NUMBER(LT_COMPUTE_64F, CUBLAS_COMPUTE_64F);
    SAME_NUMBER(LT_COMPUTE_32I, CUBLAS_COMPUTE_32I);
    SAME_NUMBER(LT_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_32F_FAST_TF32);
    SAME_NUMBER(LT_OP_N, CUBLAS_OP_N);
    SAME_NUMBER(LT_OP_T, CUBLAS_OP_T);
    SAME_NUMBER(LT_MATMUL_TRANSA, CUBLASLT_MATMUL_DESC_TRANSA);
    SAME_NUMBER(LT_MATMUL_FAST_ACCUM, CUBLASLT_MATMUL_DESC_FAST_ACCUM);
    SAME_NUMBER(LT_PREFERENCE_MAX_WORKSPACE_BYTES, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
    SAME_SIZE(struct lt_matmul, cublasLtMatmulDescOpaque_t);
    SAME_SIZE(struct lt_layout, cublasLtMatrixLayoutOpaque_t);
    SAME_SIZE(struct lt_preference, cublasLtMatmulPreferenceOpaque_t);
    SAME_SIZE(struct lt_heuristic, cublasLtMatmulHeuristicResult_t);
    SAME_FIELD(struct lt_heuristic, algorithm, cublasLtMatmulHeuristicResult_t, algo);
}
#else
WITHOUT_HEADER(cublas)
#endif

#if __has_include(<cusolverDn.h>)
#include <cusolverDn.h>

TEST(cusolver) {
    const struct cusolver_api api = {0};
    SAME_NUMBER(SOLVER_SUCCESS, CUSOLVER_STATUS_SUCCESS);
    SAME_NUMBER(SOLVER_ALLOCATION_FAILED, CUSOLVER_STATUS_ALLOC_FAILED);
    SAME_NUMBER(SOLVER_NO_TRANSPOSE, CUBLAS_OP_N);
    SAME_TYPE(api.create, cusolverDnCreate);
    SAME_TYPE(api.destroy, cusolverDnDestroy);
    SAME_TYPE(api.set_stream, cusolverDnSetStream);
    SAME_TYPE(api.getrf_workspace, cusolverDnXgetrf_bufferSize);
    SAME_TYPE(api.getrf, cusolverDnXgetrf);
    SAME_TYPE(api.getrs, cusolverDnXgetrs);
}
#else
WITHOUT_HEADER(cusolver)
#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(nvml),        cmocka_unit_test(nvml_health),
                                       cmocka_unit_test(nvml_fabric), cmocka_unit_test(cupti),
                                       cmocka_unit_test(cublas),      cmocka_unit_test(cusolver)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
