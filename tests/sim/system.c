// The machine around the GPUs: its kernel log, PCIe ports, processes and locks.
#include "system.h"

#include "cards.h"
#include "core/allocate.h"
#include "topology.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t starter;

__attribute__((constructor)) static void note_starter(void) {
    starter = getppid();
}

FILE *sim_file(const char *format, ...) {
    FILE *file = fmemopen(NULL, 256, "w+");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    rewind(file);
    return file;
}

void sim_list_add(struct folder_names *list, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(list->names[list->count++], sizeof list->names[0], format, arguments);
    va_end(arguments);
}

// Each GPU has a switch of its own for its NIC, under the one that it shares.
char *sim_pci_path(int gpu, int switch_port, const char *address) {
    const int socket = (int)sim_share_of("sockets", gpu) + 8;
    if (sim_setting("flat-pci", -1, 0)) {
        return must_format("/sys/devices/pci0000:00/0000:00:02.0/0000:f0:00.0/%s", address);
    }
    return must_format("/sys/devices/pci0000:%x0/0000:%x0:%02x.0/0000:f0:00.0/0000:f1:%02x.0/"
                       "0000:f2:00.0/0000:f3:%02x.0/%s",
                       socket, socket, (int)sim_share_of("switches", gpu), gpu, switch_port,
                       address);
}

// Each socket is a NUMA node, and has the processor of its own number.
FILE *sim_open_locality(int gpu) {
    return sim_file("%d\n",
                    sim_setting("flat-pci", -1, 0) ? -1 : (int)sim_share_of("sockets", gpu));
}

// GPU N is on bus N + 1. Negative for a path that is not a GPU's.
static int gpu_of_path(const char *path) {
    static const char START[] = "/sys/bus/pci/devices/0000:";
    return strncmp(path, START, strlen(START)) == 0
               ? (int)strtol(path + strlen(START), NULL, 16) - 1
               : -1;
}

static bool is_hidden(const char *path) {
    return sim_setting("no-sysfs", -1, 0) && strncmp(path, "/sys/", strlen("/sys/")) == 0;
}

static FILE *open_kernel_log(void) {
    const char *named = sim_setting_text("kernel-log", -1);
    char path[PATH_MAX] = "/dev/null";
    if (named) {
        snprintf(path, sizeof path, "%.*s", (int)strcspn(named, ","), named);
    }
    errno = EPERM;
    return sim_setting("no-kernel-log", -1, 0) ? NULL : fopen(path, "re");
}

// The port of a virtual machine is made up, and claims 32 lanes.
static FILE *open_port(const char *path, int gpu) {
    static const char *const SPEEDS[] = {"Unknown", "2.5", "5.0", "8.0", "16.0", "32.0", "64.0"};
    const int64_t width = sim_setting("slot-width", gpu, sim_setting("flat-pci", -1, 0) ? 32 : 16);
    return strstr(path, "max_link_width")
               ? sim_file("%d\n", (int)width)
               : sim_file("%s GT/s PCIe\n", SPEEDS[sim_setting("slot-generation", gpu, 0)]);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets these names
FILE *__real_system_file_open(const char *path);
FILE *__wrap_system_file_open(const char *path);
char *__wrap_system_real_path(const char *path);
void __wrap_system_list(const char *folder, struct folder_names *list);
bool __wrap_system_shares_driver_pids(void);
bool __real_machine_lock_try(const char *name);
bool __wrap_machine_lock_try(const char *name);

FILE *__wrap_system_file_open(const char *path) {
    enum { DAY_SECONDS = 86400 };
    if (is_hidden(path)) {
        return NULL;
    }
    if (strcmp(path, "/dev/kmsg") == 0) {
        return open_kernel_log();
    }
    if (strcmp(path, "/proc/uptime") == 0) {
        return sim_file("%d.00 0.00\n", (int)sim_setting("uptime", -1, DAY_SECONDS));
    }
    if (gpu_of_path(path) >= 0) {
        return strstr(path, "/../max_link_") ? open_port(path, gpu_of_path(path))
                                             : sim_open_locality(gpu_of_path(path));
    }
    if (strstr(path, "/comm")) {
        return sim_setting("mps", -1, 0) ? sim_file("nvidia-cuda-mps\n")
                                         : __real_system_file_open(path);
    }
    return sim_nic_open(path);
}

char *__wrap_system_real_path(const char *path) {
    if (is_hidden(path)) {
        return NULL;
    }
    return gpu_of_path(path) >= 0 ? sim_pci_path(gpu_of_path(path), 0, strrchr(path, '/') + 1)
                                  : sim_nic_real_path(path);
}

// From Blackwell on, the switches are not on the PCI bus.
void __wrap_system_list(const char *folder, struct folder_names *list) {
    list->count = 0;
    if (strcmp(folder, "/proc/driver/nvidia/gpus") == 0) {
        for (int gpu = 0; gpu < sim_setting("gpus", -1, 1); gpu++) {
            sim_list_add(list, "0000:%02x:00.0", gpu + 1);
        }
    } else if (is_hidden(folder)) {
        return;
    } else if (strstr(folder, "/drivers/nvidia-nvswitch")) {
        sim_list_add(list, "%s",
                     sim_on_nvswitch(0) && sim_card(0)->compute_capability < 100 ? "0000:e0:00.0"
                                                                                 : "bind");
    } else {
        sim_nic_list(folder, list);
    }
}

bool __wrap_system_shares_driver_pids(void) {
    return !sim_setting_text("own-pid", -1);
}

// Simulators that one process started share a machine, so tests can run side by side.
bool __wrap_machine_lock_try(const char *name) {
    char own_name[96];
    snprintf(own_name, sizeof own_name, "simulator-%d/%.64s", (int)starter, name);
    return __real_machine_lock_try(own_name);
}
// NOLINTEND(bugprone-reserved-identifier)
