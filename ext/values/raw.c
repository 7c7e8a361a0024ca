#include "ext/values/raw.h"

#include <math.h>

enum { FLOAT16 = DIF_FLOAT64 + 1, BFLOAT16, INT16, UINT16, INT32, INT64 };
const char *const RAW_TYPES[] = {"uint8", "int8",   "float32", "float64", "float16", "bfloat16",
                                 "int16", "uint16", "int32",   "int64",   NULL};

static float from_high_bits(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Moved into a float32's place, a float16's bits are that number times 2^-112. */
static double from_float16(uint32_t bits) {
    if ((bits & 0x7c00) == 0x7c00) return bits & 0x3ff ? NAN : INFINITY;
    return 0x1p112 * from_high_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13);
}

static double value_at(const char *bytes, int type) {
    union {
        uint16_t half;
        int16_t int16;
        int32_t int32;
        int64_t int64;
    } read;
    switch (type) {
    case INT64: memcpy(&read, bytes, sizeof read.int64); return (double)read.int64;
    case INT32: memcpy(&read, bytes, sizeof read.int32); return read.int32;
    default: memcpy(&read, bytes, sizeof read.half);
    }
    if (type == FLOAT16) return from_float16(read.half);
    if (type == BFLOAT16) return from_high_bits((uint32_t)read.half << 16);
    return type == INT16 ? read.int16 : read.half;
}

dif_status raw_read(connection *conn, dif_pool *pool, span raw, int type, signal_view *out) {
    if (type <= DIF_FLOAT64) return signal_from_raw(conn, raw, (dif_type)type, out);
    size_t size = type == INT64 ? 8 : type == INT32 ? 4 : 2;
    size_t count = raw.count / size;
    if (raw.count % size != 0)
        return fail(conn, "a blob of %zu bytes is not a whole number of %s values; check its type",
                    raw.count, RAW_TYPES[type]);
    double *values = dif_take(&conn->ctx, pool, count, sizeof *values);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < count; i++) values[i] = value_at(raw.bytes + i * size, type);
    return signal_from_raw(conn, (span){(const char *)values, count * sizeof *values}, DIF_FLOAT64,
                           out);
}
