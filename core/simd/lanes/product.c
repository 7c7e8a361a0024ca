#include "core/graph/operator.h"
#include "core/simd/lanes.h"

/* b·x and the diagonal's share are rounded together for each entry. Folded into one coefficient,
 * they would make the same error at every step of a recurrence. */
static void multiply(const dif_operator *shared, const dif_product *product, size_t first,
                     size_t end) {
    const dif_operator op = *shared;
    const lanes *x = (const lanes *)product->x;
    lanes *y = (lanes *)product->y;
    double a = product->a;
    real b = (real)product->b;
    real c = (real)product->c;
    lanes push = {{0}};
    if (product->drive) memcpy(&push, product->drive_scale, sizeof push);
    for (size_t i = first; i < end; i++) {
        part near[PARTS];
        sum_entries(&op.matrix, op.matrix.start[i], op.matrix.start[i + 1], x, near);
        real own = (real)(a * op.diagonal[i]);
        real others = (real)(a * op.gain[i]);
        EACH_PART(k) {
            part value = b * x[i].parts[k] + own * x[i].parts[k] - others * near[k];
            if (c != 0) value += c * y[i].parts[k];
            if (product->drive)
                value += push.parts[k] * ((const lanes *)product->drive)[i].parts[k];
            y[i].parts[k] = value;
        }
    }
}

const dif_product_kernels DIF_FOR_SHAPE(dif_products) = {multiply};
