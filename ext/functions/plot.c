/* diff_plot: gathers the points of a scatter plot. */
#include "ext/plot/plot.h"
#include "ext/calls/function.h"

#include <math.h>

enum { X, Y, COLOUR, NAME };

static int type_of(const call *self, int argument) {
    return self->arg[argument] ? sqlite3_value_type(self->arg[argument]) : SQLITE_NULL;
}

static dif_status read_coordinate(call *self, int argument, double *out) {
    bool is_number = false;
    DIF_TRY(value_to_number(self->conn, self->arg[argument], out, &is_number));
    if (is_number) return DIF_OK;
    return fail(self->conn, "%s is %s; use a finite number, or NULL to leave the point out",
                argument == X ? "x" : "y", show_value(self->arg[argument]).text);
}

/* Text that is too long for a label, or holds a NUL, is still a category. A key cannot hold NUL,
 * so it becomes byte 1, which is drawn the same way. */
static dif_status read_odd_text(call *self, dif_pool *pool, key *out) {
    span text;
    DIF_TRY(sql_bytes(self->conn, self->arg[COLOUR], &text.bytes, &text.count));
    char *copy = dif_take(self->ctx, pool, text.count, 1);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < text.count; i++) copy[i] = (char)(text.bytes[i] ? text.bytes[i] : 1);
    *out = (key){.kind = KEY_TEXT, .text = {copy, text.count}};
    return DIF_OK;
}

static dif_status read_colour(call *self, plot *data, int32_t *out) {
    int type = type_of(self, COLOUR);
    key colour;
    DIF_SCRATCH(scratch);
    *out = -1;
    if (type == SQLITE_NULL) return DIF_OK;
    if (type == SQLITE_FLOAT && isinf(sqlite3_value_double(self->arg[COLOUR]))) return DIF_OK;
    if (type == SQLITE_BLOB)
        return fail(self->conn, "colour is %s; use text or a number",
                    show_value(self->arg[COLOUR]).text);
    dif_status status = label_read(self->conn, self->arg[COLOUR], &colour);
    DIF_TRY(status == DIF_INVALID ? read_odd_text(self, &scratch, &colour) : status);
    if (colour.kind == KEY_NONE) return DIF_OK;
    data->has_real |= type == SQLITE_FLOAT;
    data->has_text |= colour.kind == KEY_TEXT;
    return keyset_add(self->ctx, &self->pool, &data->colours, colour, out);
}

static dif_status read_name(call *self, plot *data, plot_point *point) {
    span name;
    if (type_of(self, NAME) == SQLITE_NULL) return DIF_OK;
    DIF_TRY(sql_bytes(self->conn, self->arg[NAME], &name.bytes, &name.count));
    DIF_TRY(dif_reserve(self->ctx, &self->pool, &data->names, data->names_bytes + name.count));
    memcpy(data->names + data->names_bytes, name.bytes, name.count);
    point->name = data->names_bytes;
    point->name_bytes = (uint32_t)name.count;
    data->names_bytes += name.count;
    return DIF_OK;
}

static dif_status step(call *self) {
    plot *data = self->state;
    plot_point point = {0};
    if (type_of(self, X) == SQLITE_NULL || type_of(self, Y) == SQLITE_NULL) return DIF_OK;
    DIF_TRY(read_coordinate(self, X, &point.x));
    DIF_TRY(read_coordinate(self, Y, &point.y));
    DIF_TRY(read_colour(self, data, &point.colour));
    DIF_TRY(read_name(self, data, &point));
    DIF_TRY(dif_reserve(self->ctx, &self->pool, &data->points, data->count + 1));
    data->points[data->count++] = point;
    return DIF_OK;
}

static dif_status finish(call *self) {
    const plot *data = self->state;
    if (data->count == 0) return DIF_OK;
    sqlite3_str *svg = sqlite3_str_new(self->conn->db);
    dif_status status = plot_draw(self->ctx, data, svg);
    if (status == DIF_OK) return call_return_text(self, svg);
    sqlite3_free(sqlite3_str_finish(svg));
    return status;
}

const function diff_plot = {"diff_plot", {"x", "y", "[colour]", "[name]"},
                            PURE,        .state_bytes = sizeof(plot),
                            .run = step, .finish = finish};
