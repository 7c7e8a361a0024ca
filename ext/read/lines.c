#include "ext/read/lines.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    LONGEST_LINE = 64 << 20,
    /* Each start of a gzip file may inflate to FREE_BYTES plus MOST_RATIO times its size. Tables
     * that are nearly all zeros reach about 200, and the format itself allows 1,032. */
    FREE_BYTES = 16 << 20,
    MOST_RATIO = 500,
    INFLATED_AT_ONCE = 64 << 10,
    WORK_PER_LINE = 64,
    WORK_PER_POLL = 256 << 10,
    GZIP_ONLY = 16 /* Added to zlib's window bits. */
};

static void *take_for_zlib(void *reader, unsigned count, unsigned size) {
    line_reader *self = reader;
    return dif_take(&self->file->conn->ctx, self->pool, count, size);
}

static void leave_in_pool(void *reader, void *memory) {
    (void)reader;
    (void)memory;
}

dif_status lines_open(const input_file *file, dif_pool *pool, line_reader *out) {
    *out = (line_reader){.file = file, .pool = pool, .unread = file->content};
    if (!span_starts_with(file->content, "\x1f\x8b")) return DIF_OK;
    out->unread.count = 0;
    out->gzip = dif_take(&file->conn->ctx, pool, 1, sizeof *out->gzip);
    DIF_TRY(pool->status);
    *out->gzip = (z_stream){.next_in = (const Bytef *)file->content.bytes,
                            .avail_in = (uInt)file->content.count,
                            .zalloc = take_for_zlib,
                            .zfree = leave_in_pool,
                            .opaque = out};
    int code = inflateInit2(out->gzip, MAX_WBITS + GZIP_ONLY);
    DIF_TRY(pool->status);
    return code == Z_OK ? DIF_OK : fail_no_memory(file->conn);
}

static size_t bytes_consumed(const line_reader *self) {
    return self->file->content.count - (self->gzip ? self->gzip->avail_in : self->unread.count);
}

static dif_status count_work(line_reader *self, size_t work) {
    dif_ctx *ctx = &self->file->conn->ctx;
    self->work += work;
    if (self->work < WORK_PER_POLL) return DIF_OK;
    self->work = 0;
    if (self->gzip || !self->window)
        ctx->host->progress(ctx->host,
                            (double)bytes_consumed(self) / (double)self->file->content.count);
    return dif_poll(ctx);
}

/* bgzip and `cat a.gz b.gz` write several members, and tar pads the last with zeros. */
static void start_next_member(line_reader *self) {
    z_stream *gzip = self->gzip;
    for (; gzip->avail_in > 0 && *gzip->next_in == 0; gzip->avail_in--) gzip->next_in++;
    inflateReset(gzip);
    if (gzip->avail_in == 0) self->gzip = NULL;
}

/* Moves the unread text to the start of the window, and inflates more after it. */
static dif_status inflate_more(line_reader *self) {
    connection *conn = self->file->conn;
    z_stream *gzip = self->gzip;
    size_t kept = self->unread.count;
    if (kept > 0 && self->unread.bytes != self->window)
        memmove(self->window, self->unread.bytes, kept);
    DIF_TRY(dif_reserve(&conn->ctx, self->pool, &self->window, kept + INFLATED_AT_ONCE));
    gzip->next_out = (Bytef *)self->window + kept;
    gzip->avail_out = INFLATED_AT_ONCE;
    int code = inflate(gzip, Z_NO_FLUSH);
    size_t added = INFLATED_AT_ONCE - gzip->avail_out;
    self->unread = (span){self->window, kept + added};
    self->inflated_bytes += added;
    DIF_TRY(self->pool->status);
    if (code != Z_OK && code != Z_STREAM_END)
        return fail_at(conn, self->number + 1, "the gzip data is %s; get the file again",
                       code == Z_BUF_ERROR ? "cut short" : "damaged");
    if (self->inflated_bytes > FREE_BYTES + (uint64_t)MOST_RATIO * bytes_consumed(self))
        return fail_at(conn, self->number + 1,
                       "the gzip data expands past the limit of 16 MB plus 500 times its size; if "
                       "you trust the file, unpack it first");
    if (code == Z_STREAM_END) start_next_member(self);
    return count_work(self, added + WORK_PER_LINE);
}

/* The first line end from `at` on, or the end of the text. Notes any byte that is not plain ASCII.
 */
static size_t find_line_end(span text, size_t at, bool *is_unusual) {
    for (; at < text.count; at++) {
        signed char byte = (signed char)text.bytes[at];
        if (byte > '\r') continue;
        if (byte == '\n' || byte == '\r') break;
        *is_unusual |= byte < '\t';
    }
    return at;
}

static dif_status require_utf8(const line_reader *self) {
    span text = self->text;
    for (size_t at = 0, length = 0; at < text.count; at += length) {
        length = span_utf8_length((span){text.bytes + at, text.count - at});
        if (length == 0 || (unsigned char)text.bytes[at] < '\t')
            return fail_on_line(self,
                                "the byte 0x%02x is not plain UTF-8 text; save the file as UTF-8 "
                                "text, not as UTF-16, a workbook or a ZIP archive",
                                (unsigned char)text.bytes[at]);
    }
    return DIF_OK;
}

static dif_status read_line(line_reader *self, bool *found) {
    size_t end = 0;
    bool is_unusual = false;
    for (;;) {
        span searched = {self->unread.bytes, DIF_MIN(self->unread.count, LONGEST_LINE + 1)};
        end = find_line_end(searched, end, &is_unusual);
        if (end > LONGEST_LINE)
            return fail_at(self->file->conn, self->number + 1,
                           "it is longer than the limit of 64 MB a line; split it, or check that "
                           "the file is text");
        /* The byte after a CR is needed too. */
        if (!self->gzip || end + 1 < self->unread.count) break;
        DIF_TRY(inflate_more(self));
    }
    span unread = self->unread;
    *found = unread.count > 0;
    if (!*found) return DIF_OK;
    size_t next = DIF_MIN(end + 1, unread.count);
    next += next < unread.count && unread.bytes[end] == '\r' && unread.bytes[next] == '\n';
    self->text = (span){unread.bytes, end};
    self->unread = (span){unread.bytes + next, unread.count - next};
    self->number++;
    if (is_unusual) DIF_TRY(require_utf8(self));
    /* Files that were joined end to end have a byte-order mark in the middle. */
    if (is_unusual && span_starts_with(self->text, "\xef\xbb\xbf"))
        self->text = (span){unread.bytes + 3, end - 3};
    return count_work(self, end + WORK_PER_LINE);
}

/* A spreadsheet saves a blank row as separators alone, and DOS ends a file with Ctrl-Z. */
static bool is_blank(span text) {
    for (; text.count > 0; text = (span){text.bytes + 1, text.count - 1}) {
        text = span_trim(text);
        if (text.count == 0) break;
        char byte = *text.bytes;
        if (byte != ',' && byte != ';' && byte != '|' && byte != '"' && byte != 0x1a) return false;
    }
    return true;
}

dif_status lines_next(line_reader *self, bool *found) {
    for (self->follows_blank = false;; self->follows_blank = true) {
        DIF_TRY(read_line(self, found));
        if (!*found || !is_blank(self->text)) return DIF_OK;
    }
}
