#include "core/eigen/refine.h"

#include <math.h>

typedef struct {
    const dif_transform *transform;
    double cut;
    const double *size, *r;
    double *x;
    size_t degree;
    float (*chebyshev)[DIF_LANES]; /* 2 C_k(θ), by degree k. */
    float *spare;                  /* Three panels. */
} refining;

/* Step 0 sets the change after one degree, and the last step adds the change to x. */
static void refine_rows(const dif_ctx *ctx, const void *argument, size_t step, size_t first,
                        size_t end) {
    const refining *job = argument;
    const dif_operator *op = &job->transform->op;
    size_t cells = job->transform->basis.rows * DIF_LANES;
    float *drive = job->spare;
    float *newer = drive + (1 + step % 2) * cells;
    float *older = drive + (2 - step % 2) * cells;
    double scale[DIF_LANES];
    if (step == 0) {
        for (int l = 0; l < DIF_LANES; l++) scale[l] = job->size[l] > 1e-100 ? 1 / job->size[l] : 0;
        for (size_t i = first * DIF_LANES; i < end * DIF_LANES; i += DIF_LANES)
            for (int l = 0; l < DIF_LANES; l++) drive[i + l] = (float)(scale[l] * job->r[i + l]);
        memcpy(older + first * DIF_LANES, drive + first * DIF_LANES,
               (end - first) * sizeof(float[DIF_LANES]));
    } else if (step < job->degree) {
        double a = 4 / job->cut;
        dif_product product = {-a / op->bound, a - 2, step > 1 ? -1 : 0,   newer, older,
                               DIF_LANES,      drive, job->chebyshev[step]};
        DIF_SHAPED_LOOPS(ctx, product, DIF_FLOAT32_PANEL)->multiply(op, &product, first, end);
    } else {
        for (int l = 0; l < DIF_LANES; l++)
            scale[l] = 4 / job->cut * job->size[l] / fmax(job->chebyshev[step][l], 2);
        double kept[DIF_LANES];
        for (int l = 0; l < DIF_LANES; l++)
            kept[l] = job->chebyshev[step][l] / fmax(job->chebyshev[step][l], 2);
        for (size_t i = first * DIF_LANES; i < end * DIF_LANES; i += DIF_LANES)
            for (int l = 0; l < DIF_LANES; l++)
                job->x[i + l] = kept[l] * job->x[i + l] + scale[l] * newer[i + l];
    }
}

dif_status dif_refine(dif_ctx *ctx, const dif_transform *transform, double cut, const double *theta,
                      const double *size, size_t degree, double *x, const double *r) {
    const dif_subspace *basis = &transform->basis;
    DIF_SCRATCH(scratch);
    float (*chebyshev)[DIF_LANES] = dif_take(ctx, &scratch, degree + 1, sizeof *chebyshev);
    float *spare = dif_take_zeroed(ctx, &scratch, 3 * basis->rows * DIF_LANES, sizeof *spare);
    DIF_TRY(scratch.status);
    for (size_t first = 0; first < basis->width; first += DIF_LANES) {
        for (size_t l = 0; l < DIF_LANES; l++) {
            double at = 2 * theta[first + l] / cut - 1;
            for (size_t k = 0; k <= degree; k++)
                chebyshev[k][l] = (float)(2 * (at > 1 ? cosh((double)k * acosh(at))
                                                      : cos((double)k * acos(fmax(at, -1)))));
        }
        refining job = {
            transform, cut,       size + first, r + first * basis->rows, x + first * basis->rows,
            degree,    chebyshev, spare};
        DIF_TRY(
            dif_operator_recur(ctx, &transform->op, DIF_LANES, 0, degree + 1, refine_rows, &job));
    }
    return DIF_OK;
}
