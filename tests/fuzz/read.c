/* Any bytes as a file, in every format: they give an error or sound rows, and the same when they
 * are compressed. */
#include "tests/fuzz/harness.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

/* Each gives a digest of the rows, or 0 if one is unsound. A matrix can state billions of rows. */
#define DIGEST(is_sound, size, rows)                                                               \
    "SELECT ifnull(min(" is_sound ") * sum(" size "), 1) FROM (SELECT * FROM " rows " LIMIT 999)"
#define EDGES(options)                                                                             \
    DIGEST("ifnull(src, '') <> '' AND dst IS NOT ''",                                              \
           "length(quote(src) || quote(dst) || quote(weight))",                                    \
           "diff_read_edges(?1, '" options "')")
#define SIGNALS(arguments)                                                                         \
    DIGEST("ifnull(id, '') <> ''", "length(id || diff_json(signal))",                              \
           "diff_read_signals(" arguments ")")

static const char *const QUERIES[] = {
    EDGES(""),
    EDGES("header=0"),
    EDGES("header=1, missing=zero"),
    EDGES("columns=\"a,b,w\""),
    EDGES("columns=\"3,1\", decimal=comma"),
    EDGES("format=sif"),
    SIGNALS("?1"),
    SIGNALS("?1, 'duplicates=sum, samples=rows'"),
    SIGNALS("?1, 'format=wide'"),
    SIGNALS("?1, 'format=wide, header=0, samples=rows, missing=zero'"),
    SIGNALS("?1, 'format=wide, samples=rows, duplicates=max, columns=\"a,2\"'"),
    SIGNALS("?1, 'format=gmt'"),
    SIGNALS("'%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4', NULL, ?1, ?1"),
};

static fuzz_input compress_input(fuzz_input plain) {
    enum { GZIP_WINDOW = 9 + 16 };
    z_stream stream = {.next_in = plain.bytes, .avail_in = (uInt)plain.count};
    fuzz_require(deflateInit2(&stream, 1, Z_DEFLATED, GZIP_WINDOW, 1, Z_DEFAULT_STRATEGY) == Z_OK,
                 "zlib starts");
    stream.avail_out = (uInt)deflateBound(&stream, plain.count);
    Bytef *bytes = stream.next_out = malloc(stream.avail_out);
    fuzz_require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "zlib compresses");
    deflateEnd(&stream);
    return (fuzz_input){bytes, stream.total_out, false};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static sqlite3 *db;
    if (!db) db = fuzz_open();
    if (size < 2) return 0;
    const char *query = QUERIES[*data % (sizeof QUERIES / sizeof *QUERIES)];
    fuzz_input plain = {data + 1, size - 1, false};
    int digest = fuzz_try(db, query, plain);
    fuzz_require(digest != 0, "rows have their keys");
    if (digest < 0 || data[1] == 0x1f) return 0;
    fuzz_input packed = compress_input(plain);
    fuzz_require(fuzz_try(db, query, packed) == digest, "gzip changes nothing");
    free((void *)packed.bytes);
    return 0;
}
