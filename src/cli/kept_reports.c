#include "cli/kept_reports.h"

#include "cli/destinations.h"
#include "cli/output.h"
#include "core/allocate.h"
#include "core/clock.h"
#include "core/output_file.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Of each kind, which is a command and a status. So a `health` that fails every minute, or a drill,
// cannot push out the one report of a rare fault.
enum { REPORTS_KEPT = 10 };
static const double PATIENCE_SECONDS = 2;

struct kept_report {
    char *folder, *pattern, *path, *text;
};

// The XDG specification has a relative path ignored.
static char *state_folder(void) {
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && state[0] == '/') {
        return must_format("%s/gpubench", state);
    }
    return home && home[0] ? must_format("%s/.local/state/gpubench", home) : NULL;
}

// A folder that cannot be made shows when the report is written.
static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
}

// Names of one kind sort by time. The newest report stays even if the clock was set back.
static void remove_oldest(const struct kept_report *kept) {
    struct dirent **entries = NULL;
    int others = 0;
    for (int i = scandir(kept->folder, &entries, NULL, alphasort); i-- > 0;) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", kept->folder, entries[i]->d_name);
        if (fnmatch(kept->pattern, entries[i]->d_name, 0) == 0 && strcmp(path, kept->path) != 0 &&
            ++others >= REPORTS_KEPT) {
            unlink(path);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

static void put_text(FILE *stream, const void *text) {
    fputs(text, stream);
}

static bool save(const void *context, struct error *error) {
    const struct kept_report *kept = context;
    make_folders(kept->path);
    TRY(output_file_write(kept->path, put_text, kept->text, error));
    remove_oldest(kept);
    return true;
}

static void name_the_file(struct kept_report *kept, const struct report *report,
                          const char *command) {
    struct timespec now;
    struct tm fields;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &fields));
    const char *kind = report->injected ? "drill" : status_name(report->status);
    kept->pattern = must_format("%s-%s-????????T??????.??????Z.json", command, kind);
    kept->path = must_format("%s/%s-%s-%s.%06ldZ.json", kept->folder, command, kind, stamp,
                             now.tv_nsec / 1000);
}

void report_keep(const struct report *report, const char *command) {
    static struct kept_report kept; // a thread that blocks has it until the process ends
    kept.folder = state_folder();
    if (!kept.folder) {
        output_message("the report was not kept: neither XDG_STATE_HOME nor HOME is set");
        return;
    }
    name_the_file(&kept, report, command);
    kept.text = output_as_json(report);
    struct error error;
    if (destination_call(kept.folder, save, &kept, clock_seconds(), PATIENCE_SECONDS, &error)) {
        output_message("the report is kept in %s", kept.path);
    } else {
        output_message("the report was not kept: %s", error.message);
    }
}
