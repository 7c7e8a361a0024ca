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
    double b = product->b;
    double c = product->c;
    for (size_t i = first; i < end; i++) {
        part near[PARTS];
        sum_entries(&op.matrix, op.matrix.start[i], op.matrix.start[i + 1], x, near);
        double own = a * op.diagonal[i];
        double others = a * op.gain[i];
        EACH_PART(k) {
            part value = b * x[i].parts[k] + own * x[i].parts[k] - others * near[k];
            if (c != 0) value += c * y[i].parts[k];
            y[i].parts[k] = value;
        }
    }
}

const dif_product_kernels DIF_FOR_SHAPE(dif_products) = {multiply};
