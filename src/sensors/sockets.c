#include "sensors/sockets.h"

#include <dirent.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdlib.h>

uint64_t tcp_bytes_received(void) {
    uint64_t total = 0;
    DIR *files = opendir("/proc/self/fd");
    if (!files) {
        return 0;
    }
    for (const struct dirent *file = readdir(files); file; file = readdir(files)) {
        struct tcp_info info = {0};
        socklen_t length = sizeof info;
        char *end = NULL;
        const int descriptor = (int)strtol(file->d_name, &end, 10);
        if (!*end && getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &length) == 0) {
            total += info.tcpi_bytes_received;
        }
    }
    closedir(files);
    return total;
}
