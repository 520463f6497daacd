// gzip, through zlib.
#include "core/allocate.h"
#include "core/library.h"
#include "matrixio/libraries.h"
#include "matrixio/source.h"

#include <stdlib.h>

static struct zlib_api zlib;

struct gzip {
    struct byte_source *compressed;
    struct zlib_stream stream;
    bool within_member; // a file may hold several, one after another
    unsigned char input[64 * KIB];
};

static bool load_zlib(const struct byte_source *source) {
    static const struct library_symbol symbols[] = {
        {"inflateInit2_", .offset = offsetof(struct zlib_api, init)},
        {"inflate", .offset = offsetof(struct zlib_api, inflate)},
        {"inflateReset", .offset = offsetof(struct zlib_api, reset)},
        {"inflateEnd", .offset = offsetof(struct zlib_api, end)},
        {0},
    };
    if (library_load("libz.so.1", symbols, &zlib, source->error)) {
        return true;
    }
    error_prefix(source->error, "%s: reading gzip needs zlib", source->name);
    error_append(source->error, ", or unpack the file first");
    return false;
}

static bool inflate_input(struct gzip *gzip) {
    struct zlib_stream *stream = &gzip->stream;
    if (!gzip->within_member && *stream->next_in == 0) { // a tape's padding, which gzip allows
        stream->next_in++;
        stream->avail_in--;
        return true;
    }
    int status = zlib.inflate(stream, 0);
    gzip->within_member = status != ZLIB_STREAM_END;
    if (status == ZLIB_STREAM_END) {
        status = zlib.reset(stream);
    }
    return status == ZLIB_OK || status == ZLIB_NO_PROGRESS ||
           REFUSE_SOURCE(gzip->compressed, "the gzip file is damaged: %s",
                         stream->message ? stream->message : "zlib cannot expand it");
}

static bool read_expanded(struct byte_source *source, void *buffer, size_t size, size_t *count) {
    struct gzip *gzip = source->state;
    struct zlib_stream *stream = &gzip->stream;
    const unsigned room = (unsigned)min_u64(size, GIB);
    stream->next_out = buffer;
    stream->avail_out = room;
    while (stream->avail_out == room) {
        if (stream->avail_in == 0) {
            size_t got = 0;
            TRY(source_read(gzip->compressed, gzip->input, sizeof gzip->input, &got));
            if (got == 0) {
                *count = 0;
                return !gzip->within_member ||
                       REFUSE_SOURCE(source, "the gzip file is cut short; copy or fetch it again");
            }
            stream->next_in = gzip->input;
            stream->avail_in = (unsigned)got;
        }
        TRY(inflate_input(gzip));
    }
    *count = room - stream->avail_out;
    return true;
}

bool gzip_open(struct byte_source *compressed, struct byte_source *expanded) {
    *expanded = (struct byte_source){.name = compressed->name,
                                     .error = compressed->error,
                                     .bytes = UINT64_MAX,
                                     .read = read_expanded,
                                     .descriptor = -1,
                                     .allowance = EXPANSION_MIB_LIMIT * MIB};
    TRY(load_zlib(compressed));
    struct gzip *gzip = host_allocate(sizeof *gzip, compressed->error);
    TRY(gzip);
    gzip->compressed = compressed;
    expanded->state = gzip;
    return zlib.init(&gzip->stream, ZLIB_GZIP_WINDOW, "1", sizeof gzip->stream) == ZLIB_OK ||
           FAIL(compressed->error, ERROR_NO_ROOM, "%s: zlib could not start", compressed->name);
}

void gzip_close(struct byte_source *expanded) {
    struct gzip *gzip = expanded->state;
    if (gzip) {
        zlib.end(&gzip->stream);
        free(gzip);
    }
}
