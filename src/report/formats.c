#include "report/renderers.h"

// The first is the default.
const struct format formats[] = {
    {"text", ".txt", render_text},
    {"json", ".json", render_json},
    {0},
};
