#include "core/eigen/projected.h"

#include "core/base/lapack.h"
#include "core/base/parallel.h"
#include "core/eigen/problem.h"

#include <math.h>
#include <stdlib.h>

enum { LARGEST_FOR_ROTATIONS = 64 }; /* Up to this order, Jacobi rotations cost little. */

/* A LAPACK call that owns all it touches, since it may outlive an interrupt. */
typedef struct {
    int order, info;
    bool by_rotations;
    double *vectors, *values;
    double space[];
} decomposition;

static size_t workspace(size_t order) {
    return 2 * order * order + 6 * order + 6;
}

static void run_lapack(void *argument) {
    decomposition *job = argument;
    size_t n = (size_t)job->order;
    const int *order = &job->order;
    double *work = job->values + n;
    int size = (int)workspace(n);
    if (job->by_rotations) {
        double *copy = memcpy(work + n * n, job->vectors, n * n * sizeof *work);
        double *spare = work + 2 * n * n;
        size = 6 * job->order + 6;
        dgesvj_("G", "N", "V", order, order, copy, order, job->values, order, job->vectors, order,
                spare, &size, &job->info, 1, 1, 1);
        for (size_t i = 0; i < n; i++) job->values[i] *= spare[0];
        return;
    }
    int integers = 5 * job->order + 3;
    for (size_t i = 0; i < n * n; i++) job->vectors[i] = -job->vectors[i]; /* For falling order. */
    dsyevd_("V", "U", order, job->vectors, order, job->values, work, &size, (int *)(work + size),
            &integers, &job->info, 1, 1);
    for (size_t i = 0; i < n; i++) job->values[i] = -job->values[i];
}

static size_t decomposition_bytes(size_t order) {
    return sizeof(decomposition) + (order * order + workspace(order) + 6 * order) * sizeof(double);
}

dif_status dif_eigen_projected(dif_ctx *ctx, double *matrix, size_t order, double *values) {
    size_t cells = order * order;
    bool by_rotations = order <= LARGEST_FOR_ROTATIONS || matrix[cells - 1] < 1e-4 * matrix[0];
    for (size_t j = 0; j < order; j++) {
        for (size_t i = 0; i <= j; i++) {
            matrix[i * order + j] = matrix[j * order + i];
            if (!isfinite(matrix[j * order + i])) /* LAPACK would print a complaint. */
                return dif_fail(ctx, DIF_NUMERIC, DIF_SPECTRUM_TOO_WIDE);
        }
    }
    DIF_TRY(dif_require_memory(ctx, (double)decomposition_bytes(order)));
    decomposition *job = malloc(decomposition_bytes(order));
    if (!job) return dif_fail(ctx, DIF_NOMEM, "out of memory");
    *job = (decomposition){(int)order, 0, by_rotations, job->space, job->space + cells};
    memcpy(job->vectors, matrix, cells * sizeof *matrix);
    dif_work work = (by_rotations ? dif_cost_jacobi : dif_cost_full_spectrum)((double)order);
    DIF_TRY(dif_call_library(ctx, (dif_library_call){run_lapack, free, job, work, order}));
    memcpy(matrix, job->vectors, cells * sizeof *matrix);
    memcpy(values, job->values, order * sizeof *values);
    /* Rotations that run out of sweeps still leave an orthogonal basis, which the caller checks. */
    bool usable = job->info == 0 || (by_rotations && job->info > 0);
    free(job);
    return usable ? DIF_OK : dif_fail(ctx, DIF_NUMERIC, "LAPACK could not find the eigenvalues");
}
