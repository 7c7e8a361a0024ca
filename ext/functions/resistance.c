/* diff_resistance, diff_commute_time and diff_hitting_time. */
#include "ext/calls/geometry.h"

static dif_status measure(call *self, dif_circuit_quantity quantity) {
    node_pair pair;
    dif_circuit *circuit = NULL;
    double value = 0;
    DIF_TRY(call_node_pair(self, -1, NULL, &pair));
    DIF_TRY(call_circuit(self, pair.model, &circuit));
    DIF_TRY(dif_circuit_measure(self->ctx, circuit, quantity, pair.a, pair.b, pair.model->tolerance,
                                &value));
    self->is_repeatable = dif_circuit_was_repeatable(circuit);
    call_return_real(self, value);
    return DIF_OK;
}

static dif_status resistance(call *self) {
    return measure(self, DIF_RESISTANCE);
}

static dif_status commute_time(call *self) {
    return measure(self, DIF_COMMUTE_TIME);
}

static dif_status hitting_time(call *self) {
    return measure(self, DIF_HITTING_TIME);
}

const function diff_resistance = {
    "diff_resistance", {"graph", "a?", "b?"}, .recall = RECALLED_SYMMETRIC, .run = resistance};
const function diff_commute_time = {
    "diff_commute_time", {"graph", "a?", "b?"}, .recall = RECALLED_SYMMETRIC, .run = commute_time};
const function diff_hitting_time = {
    "diff_hitting_time", {"graph", "a?", "b?"}, .recall = RECALLED, .run = hitting_time};
