#include "core/filter/rational.h"

#include "core/graph/null_space.h"
#include "core/simd/operations.h"

#include <math.h>

enum { OWN_PANELS = 2 };
static constexpr double ROUGHEST_SOLVE = 1e-3;

dif_status dif_rational_start(dif_ctx *ctx, dif_filter *filter, const dif_leja *fit) {
    filter->stages = dif_take(ctx, &filter->pool, (size_t)fit->shift_count, sizeof(dif_filter *));
    DIF_TRY(filter->pool.status);
    for (int s = 0; s < fit->shift_count; s++) {
        dif_filter_spec spec = {DIF_PINV, filter->spec.laplacian, .method = filter->spec.method};
        if (fit->shifts[s] > 0) {
            spec.kernel = DIF_RESOLVENT;
            spec.alpha = 1 / fit->shifts[s];
        }
        DIF_TRY(dif_filter_new(ctx, &filter->pool, filter->graph, &spec, &filter->stages[s]));
    }
    filter->stage_count = fit->shift_count;
    filter->solver = filter->stages[fit->shift_count - 1]->solver; /* The last to be factored. */
    filter->work_panels = OWN_PANELS + filter->stages[0]->work_panels;
    return DIF_OK;
}

static double solves_with(const dif_leja *fit, size_t terms, int shift) {
    double solves = 0;
    for (size_t k = 0; k + 1 < terms; k++) solves += fit->terms[k].shift == shift;
    return solves;
}

static dif_status expect_terms(dif_ctx *ctx, dif_filter *filter, const dif_leja *fit, size_t terms,
                               double panels, int width) {
    for (int s = 0; s < fit->shift_count; s++)
        DIF_TRY(
            dif_filter_expect(ctx, filter->stages[s], panels * solves_with(fit, terms, s), width));
    return DIF_OK;
}

dif_status dif_rational_expect(dif_ctx *ctx, dif_filter *filter, const dif_leja *fit, double panels,
                               int width) {
    return expect_terms(ctx, filter, fit, fit->count, panels, width);
}

/* For the solve that follows term k. Late terms are small, so their solves may be rough. With the
 * shift 0, each further solve can magnify a relative error by high / low. */
static dif_accuracy solve_accuracy(const dif_leja *fit, size_t k, size_t terms,
                                   dif_accuracy accuracy) {
    double share = 1 / (2 * (double)terms);
    if (fit->shifts[0] == 0) {
        share *= pow(fit->low / fit->high, (double)(terms - k - 2));
        return (dif_accuracy){share * accuracy.relative, 0};
    }
    double error = share * accuracy.absolute / fit->terms[k].gain;
    return (dif_accuracy){0, fmax(DIF_ROUNDING, fmin(error, ROUGHEST_SOLVE))};
}

dif_status dif_rational_apply(dif_ctx *ctx, dif_filter *filter, const dif_leja *fit,
                              dif_laplacian laplacian, dif_panel x, dif_accuracy accuracy) {
    size_t cells = x.rows * (size_t)x.width;
    size_t terms = 1;
    bool transposed = laplacian.left != filter->laplacian.left;
    while (terms < fit->count && fit->terms[terms - 1].error > accuracy.absolute / 2) terms++;
    DIF_SCRATCH(scratch);
    dif_panel basis = {dif_take(ctx, &scratch, cells, sizeof(double)), x.rows, x.width};
    dif_panel next = {dif_take(ctx, &scratch, cells, sizeof(double)), x.rows, x.width};
    double *levels = dif_take(ctx, &scratch, filter->graph->components * x.width, sizeof *levels);
    DIF_TRY(scratch.status);
    DIF_TRY(expect_terms(ctx, filter, fit, terms, 1, x.width));
    memcpy(basis.values, x.values, cells * sizeof(double));
    dif_panel_clear(x);
    for (size_t k = 0;; k++) {
        const dif_leja_term *term = &fit->terms[k];
        for (size_t i = 0; i < cells; i++) x.values[i] += term->coefficient * basis.values[i];
        if (k + 1 == terms) return DIF_OK;
        DIF_TRY(dif_poll(ctx));
        memcpy(next.values, basis.values, cells * sizeof(double));
        DIF_TRY(dif_filter_apply(ctx, filter->stages[term->shift], next, transposed,
                                 solve_accuracy(fit, k, terms, accuracy)));
        for (size_t i = 0; i < cells; i++)
            basis.values[i] = term->kept * basis.values[i] + term->solved * next.values[i];
        /* The terms are large at 0, so they would magnify what rounding leaves there. */
        dif_null_levels(ctx, filter->graph, laplacian, basis, levels);
        dif_null_add(ctx, filter->graph, laplacian, levels, -1, basis);
    }
}

dif_work dif_rational_work(const dif_filter *filter, const dif_leja *fit, int width) {
    dif_work work = 0;
    for (int s = 0; s < fit->shift_count; s++)
        work += solves_with(fit, fit->count, s) *
                dif_filter_work(filter->stages[s], filter->graph->nodes, width);
    return work;
}
