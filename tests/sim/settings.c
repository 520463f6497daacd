// Shared with the stand-ins in libraries/, which are linked apart.
#include "sim.h"

#include <stdlib.h>
#include <string.h>

const char *sim_setting_text(const char *name, int gpu) {
    const char *text = NULL;
    size_t length = strlen(name);
    const char *entry = getenv("GPUBENCH_SIM");
    for (; entry && *entry; entry += strcspn(entry, ","), entry += *entry == ',') {
        if (strncmp(entry, name, length) != 0 || !strchr("@=,", entry[length])) {
            continue;
        }
        char *rest = (char *)entry + length;
        if (*rest != '@' || strtol(rest + 1, &rest, 10) == gpu) {
            text = *rest == '=' ? rest + 1 : "1";
        }
    }
    return text;
}

int64_t sim_setting(const char *name, int gpu, int64_t otherwise) {
    const char *text = sim_setting_text(name, gpu);
    return text ? strtoll(text, NULL, 0) : otherwise;
}

void sim_uuid(int gpu, unsigned char uuid[16]) {
    memset(uuid, 0, 16);
    uuid[0] = 0x51;
    uuid[3] = uuid[15] = (unsigned char)gpu;
    const int64_t node = sim_setting("node", -1, -1) + 1;
    uuid[4] = (unsigned char)(node >> 8);
    uuid[5] = (unsigned char)node;
    uuid[6] = 0x40;
    uuid[8] = 0x80;
}
