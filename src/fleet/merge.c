#include "fleet/merge.h"

#include "fleet/reader.h"
#include "report/definitions.h"

struct merger {
    struct collection collection;
    struct report *first_run;
    bool holds_comparison;
};

static bool add_run(void *context, const char *path, const struct report *run,
                    struct error *error) {
    struct merger *merger = context;
    struct saved_run saved = {index_open(run), path, run_time(run->started), &merger->collection};
    collection_add(&saved);
    LIST_EACH(result, run->results) {
        struct result *copy =
            LIST_APPEND(merger->collection.report->results, record_copy(&result_type, result));
        copy->definitions = result->definitions;
        const char *started = index_started(&saved.index, result);
        text_assign(&copy->host, index_host(&saved.index, ORIGIN_OF(result)));
        text_assign(&copy->started, *started ? started : NULL);
        text_assign(&copy->file, result->file ? result->file : path);
    }
    index_close(&saved.index);
    merger->holds_comparison |= run->groups.listed;
    if (!merger->first_run) {
        merger->first_run = record_copy(&report_type, run);
        merger->first_run->as_saved = run->as_saved ? value_copy(run->as_saved) : NULL;
        definitions_attach(merger->first_run);
        return true;
    }
    return !merger->holds_comparison ||
           FAIL(error, ERROR_INPUT, "%s: a saved comparison can only be drawn alone", path);
}

struct report *merge_saved(const char *const *paths, size_t count, const struct text_list *outputs,
                           struct collection collection, struct error *error) {
    struct merger merger = {.collection = collection};
    struct saved_reader reader = {
        .visit = add_run, .context = &merger, .outputs = outputs, .merged = collection.report};
    struct listing listing = {0};
    bool succeeded = listing_fill(&listing, paths, count, NULL, error) &&
                     saved_read(&reader, &listing, error) &&
                     (merger.first_run || FAIL(error, ERROR_INPUT, "found no saved run"));
    struct report *merged = collection_finish(&merger.collection, NULL);
    listing_free(&listing);
    if (!succeeded) {
        report_free(merger.first_run);
        record_free(&report_type, merged);
        return NULL;
    }
    bool alone = merged->runs == 1;
    report_free(alone ? merged : merger.first_run);
    return alone ? merger.first_run : merged;
}
