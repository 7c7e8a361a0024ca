#include "core/graph/operator.h"
#include "core/graph/row_sums.h"

/* b·x and the diagonal's share are rounded together for each entry. Folded into one coefficient,
 * they would make the same error at every step of a recurrence. */
static void multiply(const dif_operator *op, const dif_product *product, size_t first, size_t end) {
    const layout entries = LAYOUT_OF(op->matrix);
    const double *diagonal = op->diagonal;
    const double *gain = op->gain;
    const lanes *x = (const lanes *)product->x;
    lanes *y = (lanes *)product->y;
    double a = product->a;
    real b = (real)product->b;
    real c = (real)product->c;
    const lanes *drive = product->drive;
    lanes push = {};
    if (drive) memcpy(&push, product->drive_scale, sizeof push);
    EACH_LANES(i, first, end) {
        part near[PARTS];
        sum_entries(&entries, i, DIF_LEFT, DIF_RIGHT, FORWARDS, x, near);
        EACH_PART(k) {
            part value = b * x[i].parts[k] + of_scaled_rows(a, diagonal, i, k) * x[i].parts[k] -
                         of_scaled_rows(a, gain, i, k) * near[k];
            if (c != 0) value += c * y[i].parts[k];
            if (drive) value += push.parts[k] * drive[i].parts[k];
            y[i].parts[k] = value;
        }
    }
}

DIF_DEFINE_LOOPS(product) = {multiply};
