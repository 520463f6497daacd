#include "core/gpu_key.h"

#include <string.h>

// A fleet needs millions of these, for which snprintf is too slow.
struct gpu_key gpu_key(const char *host, const char *uuid) {
    enum { LONGEST_HOST = 255 };
    struct gpu_key key;
    char *end = host ? mempcpy(key.text, host, strnlen(host, LONGEST_HOST)) : key.text;
    *end++ = '\n';
    end = uuid ? mempcpy(end, uuid, strnlen(uuid, sizeof key.text - LONGEST_HOST - 2)) : end;
    *end = '\0';
    return key;
}
