// What NVML knows of the worker's GPU. A reading is valid, or unknown with its reason. A slow NVML
// is waited for; one that stops answering is given up on, and that shows in the events.
#pragma once

#include "sensors/readings.h"

#include <stdatomic.h>

// Begins to load NVML on a thread of its own and returns at once. Once `stop`, which may be NULL,
// is not 0, NVML is waited for only briefly. A process watches one GPU.
void sensors_start(const atomic_int *stop);

// NULL when NVML has found the GPU, else why not.
const char *sensors_why_absent(const struct device *device);

// Fills in every entry; those outside `wanted`, a SENSOR_BIT set, are unknown.
void sensors_read(const struct device *device, uint64_t wanted,
                  struct reading readings[SENSOR_COUNT]);
struct reading sensor_read(const struct device *device, enum sensor sensor);

// The name of its field in a report: "power_watts".
const char *sensor_name(enum sensor sensor);

// Fills in the part of `device` that comes from NVML. Returns why the serial number is unknown, or
// NULL.
const char *sensors_identify(struct device *device);

// The node's GPUs, without CUDA. These make no finding about the GPU that this process watches.
// The count includes those that are lost or forbidden, and is 0 where NVML does not work.
int sensors_count_gpus(void);

// What NVML alone can say of a whole card. False where it cannot be reached.
bool sensors_describe(int node_index, struct device *device);

// CUDA leaves out a GPU that has fallen off the bus, so no worker ever comes to it. The other GPUs
// are asked only where NVML counts more than the `visible` that CUDA does, or the kernel log names
// them.
struct lost_gpus sensors_lost_gpus(int visible);

void sensors_nvlinks(const struct device *device, struct nvlinks *links);

// The compute processes on the GPU besides this one. `own_bytes` is 0 without a context, else at
// least 1: the device memory that this process is known to hold, by which it is recognised where
// the driver's pids are of another namespace.
void sensors_other_processes(const struct device *device, uint64_t own_bytes,
                             struct gpu_processes *others);

void sensors_events(const struct device *device, struct sensor_events *events);
