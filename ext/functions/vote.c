/* diff_vote: the uniform vote over any rows. */
#include "ext/calls/function.h"

#include <math.h>

typedef struct {
    size_t votes;
    double nearest;
} support;

typedef struct {
    keyset labels;
    support *support;
} ballot;

static dif_status step(call *self) {
    ballot *box = self->state;
    key label;
    double distance = INFINITY;
    bool is_number = sqlite3_value_type(self->arg[1]) == SQLITE_FLOAT; /* Inf is a distance too. */
    DIF_TRY(label_read(self->conn, self->arg[0], &label));
    if (label.kind == KEY_NONE) return DIF_OK;
    if (is_number) distance = sqlite3_value_double(self->arg[1]);
    if (!is_number) DIF_TRY(value_to_number(self->conn, self->arg[1], &distance, &is_number));
    if (!is_number)
        return fail(self->conn, "label %s has the distance %s; use a number", show_key(label).text,
                    show_value(self->arg[1]).text);
    size_t known = box->labels.count;
    int32_t number = 0;
    DIF_TRY(dif_reserve(self->ctx, &self->pool, &box->support, known + 1));
    DIF_TRY(keyset_add(self->ctx, &self->pool, &box->labels, label, &number));
    support before = (size_t)number < known ? box->support[number] : (support){0, INFINITY};
    box->support[number] = (support){before.votes + 1, fmin(before.nearest, distance)};
    return DIF_OK;
}

static bool beats(const ballot *box, int32_t a, int32_t b) {
    if (box->support[a].votes != box->support[b].votes)
        return box->support[a].votes > box->support[b].votes;
    if (box->support[a].nearest != box->support[b].nearest)
        return box->support[a].nearest < box->support[b].nearest;
    return keyset_compare(&box->labels, a, b) < 0;
}

static dif_status finish(call *self) {
    const ballot *box = self->state;
    int32_t winner = 0;
    for (int32_t label = 1; (size_t)label < box->labels.count; label++)
        if (beats(box, label, winner)) winner = label;
    if (box->labels.count > 0) call_return_key(self, keyset_at(&box->labels, (size_t)winner));
    return DIF_OK;
}

const function diff_vote = {"diff_vote", {"label", "distance"}, PURE, .state_bytes = sizeof(ballot),
                            .run = step, .finish = finish};
