/* Arithmetic on signals: diff_sum, diff_mean, diff_add, diff_scale and diff_normalize. */
#include "core/simd/operations.h"
#include "ext/calls/function.h"
#include "ext/values/signal_sum.h"

#include <math.h>

/* Leaves `*out` as it is if the argument was left out. */
static dif_status read_factor(call *self, int argument, double *out) {
    bool is_number = true;
    if (self->arg[argument])
        DIF_TRY(value_to_number(self->conn, self->arg[argument], out, &is_number));
    if (is_number) return DIF_OK;
    span name = function_argument_name(self->function, argument);
    return fail(self->conn, "%.*s is %s; use a finite number", (int)name.count, name.bytes,
                show_value(self->arg[argument]).text);
}

static dif_status return_sum(call *self, signal_sum *sum, double divisor) {
    signal_view signal;
    DIF_TRY(signal_sum_finish(self->conn, &self->pool, sum, divisor, &signal));
    return call_return_signal(self, signal);
}

typedef struct {
    signal_sum sum;
    double weight;
    bool has_rows;
} weighted_sum;

static dif_status sum_step(call *self) {
    weighted_sum *total = self->state;
    double weight = 1;
    signal_view signal;
    DIF_SCRATCH(scratch);
    for (int a = 0; a < 2; a++)
        if (self->arg[a] && sqlite3_value_type(self->arg[a]) == SQLITE_NULL) return DIF_OK;
    DIF_TRY(read_factor(self, 1, &weight));
    DIF_TRY(signal_read_alone(self->conn, &scratch, self->arg[0], &signal));
    DIF_TRY(signal_sum_add(self->conn, &self->pool, &total->sum, &signal, weight));
    total->weight += weight;
    total->has_rows = true;
    return DIF_OK;
}

static dif_status sum_finish(call *self) {
    weighted_sum *total = self->state;
    return total->has_rows ? return_sum(self, &total->sum, 1) : DIF_OK;
}

/* Weights that sum to 0 give NULL, as division by 0 does in SQL. */
static dif_status mean_finish(call *self) {
    weighted_sum *total = self->state;
    if (isinf(total->weight))
        return fail(self->conn, "the weights sum to more than 1e308; scale them down");
    return total->weight != 0 ? return_sum(self, &total->sum, total->weight) : DIF_OK;
}

const function diff_sum = {
    "diff_sum",      {"v", "[weight]"},   PURE, .state_bytes = sizeof(weighted_sum),
    .run = sum_step, .finish = sum_finish};
const function diff_mean = {
    "diff_mean",     {"v", "[weight]"},    PURE, .state_bytes = sizeof(weighted_sum),
    .run = sum_step, .finish = mean_finish};

static dif_status add_run(call *self) {
    signal_sum sum = {0};
    double factors[] = {1, 1};
    DIF_TRY(read_factor(self, 2, &factors[1]));
    for (int a = 0; a < 2; a++) {
        signal_view signal;
        DIF_TRY(call_signal(self, a, &signal));
        DIF_TRY(signal_sum_add(self->conn, &self->pool, &sum, &signal, factors[a]));
    }
    return return_sum(self, &sum, 1);
}

const function diff_add = {"diff_add", {"r?", "s?", "[factor]"}, PURE, .run = add_run};

/* Reads the first argument, and gives it values of its own: doubles, times `factor`. */
static dif_status read_scaled(call *self, double factor, signal_view *signal, double **values) {
    DIF_TRY(call_signal(self, 0, signal));
    size_t count = (size_t)signal->vector.count;
    *values = dif_take_zeroed(self->ctx, &self->pool, count, sizeof(double));
    DIF_TRY(self->pool.status);
    dif_vectors(self->ctx)->add(&signal->vector, factor, (dif_panel){*values, count, 1}, 0);
    signal->vector = (dif_vector){*values, NULL, (int32_t)count, DIF_FLOAT64};
    return DIF_OK;
}

static dif_status scale_run(call *self) {
    signal_view signal;
    double *values = NULL;
    double factor = 1;
    DIF_TRY(read_factor(self, 1, &factor));
    DIF_TRY(read_scaled(self, factor, &signal, &values));
    return call_return_signal(self, signal);
}

const function diff_scale = {"diff_scale", {"v?", "factor?"}, PURE, .run = scale_run};

static dif_status read_p(call *self, double *p) {
    sqlite3_value *given = self->arg[1];
    span text = {"", 0};
    bool is_number = false;
    if (sqlite3_value_type(given) == SQLITE_TEXT)
        DIF_TRY(sql_bytes(self->conn, given, &text.bytes, &text.count));
    DIF_TRY(value_to_number(self->conn, given, p, &is_number));
    if (span_is(span_trim(text), "inf")) *p = INFINITY;
    if (*p == INFINITY || (is_number && *p >= 1)) return DIF_OK;
    return fail(self->conn, "p is %s; use a number >= 1, or 'inf'", show_value(given).text);
}

static dif_status normalize_run(call *self) {
    signal_view signal;
    double *values = NULL;
    double p = 1;
    if (self->arg[1]) DIF_TRY(read_p(self, &p));
    DIF_TRY(read_scaled(self, 1, &signal, &values));
    size_t count = (size_t)signal.vector.count;
    double norm = dif_norm(self->ctx, values, NULL, count, p);
    if (norm != 0 && !isnormal(norm)) { /* It overflowed, or lost digits to underflow. */
        dif_vectors(self->ctx)->divide(values, count, isinf(norm) ? 0x1p100 : 0x1p-100);
        norm = dif_norm(self->ctx, values, NULL, count, p);
    }
    if (norm != 0) dif_vectors(self->ctx)->divide(values, count, norm);
    return call_return_signal(self, signal);
}

const function diff_normalize = {"diff_normalize", {"v?", "[p]"}, PURE, .run = normalize_run};
