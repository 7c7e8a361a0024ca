/* series.h: functions of a Laplacian as sums of polynomials in a matrix M with spectrum in [-1, 1].
 *
 * Chebyshev polynomials need about the square root of the number of powers. But `forward` and
 * `backward` are not symmetric, and where degrees climb by many orders along a path, T_k(M) can
 * magnify errors as much; dif_series_growth measures that. Powers of a walk's matrix never do. */
#ifndef DIF_SERIES_H
#define DIF_SERIES_H

#include "core/filter/expansion.h"
#include "core/graph/laplacian.h"
#include "core/graph/operator.h"
#include "core/solve/solver.h"

typedef enum {
    DIF_POWERS,    /* M^k,    with M = I - slope·(L - low·I) */
    DIF_CHEBYSHEV, /* T_k(M), with the same M */
    DIF_RATIONAL,  /* T_k(M), with M = 2(I + αL)⁻¹ - I by the solver */
} dif_series_basis;

enum {
    DIF_MOST_SUMS = 17,
    DIF_SERIES_PANELS = 3, /* Of workspace; the solver's come on top. */
};

/* One or more sums over the same terms. Borrows everything. */
typedef struct {
    const dif_operator *op;
    dif_series_basis basis;
    double slope;
    double low; /* If not 0, the null space lies outside [-1, 1], and x must have no part in it. */
    dif_solver *solver;
    double growth; /* Set by dif_series_growth; 0 or 1 otherwise. */
    int count;
    dif_expansion sums[DIF_MOST_SUMS];
} dif_series;

/* The growth up to which a series keeps all the accuracy that may be asked of it. */
static constexpr double DIF_HARMLESS_GROWTH = 300.0;

/* Sets series->growth, by how much its terms can magnify a vector: a bound if that is harmless, and
 * otherwise an estimate from a random vector. */
[[nodiscard]] dif_status dif_series_growth(dif_ctx *ctx, dif_series *series,
                                           dif_laplacian laplacian);

/* Writes the sums, applied to x, one panel after another to `out`, which may start at x. Each is
 * within `error`·‖x‖₂, or as near as rounding allows. Threads may share a series. */
[[nodiscard]] dif_status dif_series_apply(dif_ctx *ctx, const dif_series *series,
                                          dif_laplacian laplacian, dif_panel x, double error,
                                          double *out);
dif_work dif_series_work(const dif_series *series, int width); /* A guess. */

#endif
