// The simulated /sys and /proc.
#pragma once

#include "sensors/system_files.h"

FILE *sim_file(const char *format, ...) PRINTF_LIKE(1);
void sim_list_add(struct folder_names *list, const char *format, ...) PRINTF_LIKE(2);

// The real path of a device beside that GPU. Release it with free().
char *sim_pci_path(int gpu, int switch_port, const char *address);
FILE *sim_open_locality(int gpu);

// nics.c. They give NULL or nothing for a path that is not there.
FILE *sim_nic_open(const char *path);
char *sim_nic_real_path(const char *path);
void sim_nic_list(const char *folder, struct folder_names *list);
