// gzip, through zlib, which is loaded when a file needs it.
#include "core/library.h"
#include "matrixio/formats.h"

// zlib's z_stream. inflateInit2_ checks its size.
struct zlib_stream {
    const unsigned char *next_in;
    unsigned avail_in;
    unsigned long total_in;
    unsigned char *next_out;
    unsigned avail_out;
    unsigned long total_out;
    const char *message;
    void *state, *allocate, *release, *opaque;
    int data_type;
    unsigned long adler, reserved;
};

enum { ZLIB_OK = 0, ZLIB_STREAM_END = 1, ZLIB_NO_PROGRESS = -5, ZLIB_GZIP_WINDOW = 16 + 15 };

static struct zlib_api {
    int (*init)(struct zlib_stream *stream, int window_bits, const char *version, int size);
    int (*inflate)(struct zlib_stream *stream, int flush);
    int (*reset)(struct zlib_stream *stream);
    int (*end)(struct zlib_stream *stream);
} zlib;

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
           REFUSE(gzip->compressed, "the gzip file is damaged: %s",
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
                       REFUSE(gzip->compressed,
                              "the gzip file is cut short; copy or fetch it again");
            }
            stream->next_in = gzip->input;
            stream->avail_in = (unsigned)got;
        }
        TRY(inflate_input(gzip));
    }
    *count = room - stream->avail_out;
    return true;
}

bool gzip_read(struct byte_source *source, struct file_contents *contents) {
    struct gzip gzip = {.compressed = source};
    struct byte_source expanded = source_within(source, read_expanded, &gzip);
    TRY(load_zlib(source));
    if (zlib.init(&gzip.stream, ZLIB_GZIP_WINDOW, "1", sizeof gzip.stream) != ZLIB_OK) {
        return FAIL(source->error, ERROR_NO_ROOM, "%s: zlib could not start", source->name);
    }
    const bool read = file_read(&expanded, contents);
    zlib.end(&gzip.stream);
    return read;
}
