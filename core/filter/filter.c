#include "core/filter/filter.h"

#include "core/base/digest.h"
#include "core/simd/operations.h"

#include <math.h>

extern const dif_kernel_descriptor dif_resolvent, dif_heat, dif_walk, dif_restart, dif_pinv,
    dif_custom;
const dif_kernel_descriptor *const dif_kernels[] = {
    [DIF_RESOLVENT] = &dif_resolvent, [DIF_HEAT] = &dif_heat, [DIF_WALK] = &dif_walk,
    [DIF_RESTART] = &dif_restart,     [DIF_PINV] = &dif_pinv, [DIF_CUSTOM] = &dif_custom,
};

uint64_t dif_filter_fingerprint(const dif_filter_spec *spec, const char *f) {
    double all[2 + DIF_NUMBERS] = {spec->kernel, spec->laplacian};
    memcpy(all + 2, spec->numbers, sizeof spec->numbers);
    return dif_hash(all, sizeof all, dif_hash(f, strlen(f), 0));
}

static const dif_kernel_descriptor *functions_of(const dif_filter *filter) {
    return filter->transitions ? filter->kernel->directed : filter->kernel;
}

dif_status dif_filter_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                          const dif_filter_spec *spec, dif_filter **out) {
    DIF_NEW(ctx, dif_filter, filter);
    filter->kernel = dif_kernels[spec->kernel];
    filter->graph = graph = dif_laplacian_graph(graph, spec->laplacian);
    filter->spec = *spec;
    filter->at_zero = 1;
    filter->is_scalar = graph->edges == 0;
    if (graph->reverse) { /* A walker with no edge to follow is lost, so only loops keep values. */
        filter->at_zero = filter->kernel->response(spec, 1);
        filter->is_scalar = graph->total_degree == 0;
        DIF_TRY(dif_transitions_new(ctx, &filter->pool, graph, &filter->transitions));
        graph = &filter->transitions->outgoing;
    }
    DIF_TRY(dif_laplacian_init(ctx, &filter->pool, graph, spec->laplacian, &filter->laplacian));
    DIF_TRY(functions_of(filter)->start(ctx, filter));
    filter->spec.response = (dif_response){0}; /* The filter may outlive it. */
    *out = dif_adopt(pool, &filter);
    return DIF_OK;
}

dif_status dif_filter_response(dif_ctx *ctx, const dif_filter_spec *spec, double eigenvalue,
                               double *value) {
    const dif_kernel_descriptor *kernel = dif_kernels[spec->kernel];
    if (!kernel->response) return spec->response.at(ctx, spec->response.state, eigenvalue, value);
    *value = kernel->response(spec, eigenvalue);
    return DIF_OK;
}

/* Finds, for each lane, a power of two that brings it near 1; false if none needs it. */
static bool find_rescaling(const dif_ctx *ctx, dif_panel x, double *scale) {
    double squares[DIF_LANES];
    bool needed = false;
    if (x.width == 1) squares[0] = dif_vectors(ctx)->measure(x.values, NULL, x.rows, 2);
    if (x.width > 1) dif_panels(ctx, DIF_LANES)->squares(x.rows, x.values, NULL, squares);
    for (int l = 0; l < x.width; l++) {
        scale[l] = 1;
        if (squares[l] > 1e-60 && squares[l] < 1e60) continue;
        double largest = 0;
        for (size_t i = 0; i < x.rows; i++)
            largest = DIF_MAX(largest, fabs(x.values[i * (size_t)x.width + l]));
        if (largest == 0) continue;
        scale[l] = ldexp(1, -DIF_MAX(-1000, DIF_MIN(ilogb(largest), 1000)));
        needed = true;
    }
    return needed;
}

dif_status dif_filter_apply(dif_ctx *ctx, dif_filter *filter, dif_panel x, bool transposed,
                            dif_accuracy accuracy) {
    const dif_panel_loops *loops = dif_panels(ctx, x.width);
    size_t nodes = filter->is_scalar ? 0 : filter->graph->nodes;
    if (filter->at_zero != 1)
        for (size_t i = nodes * (size_t)x.width; i < x.rows * (size_t)x.width; i++)
            x.values[i] *= filter->at_zero;
    if (nodes == 0) return DIF_OK;

    x.rows = nodes;
    double scale[DIF_LANES];
    bool rescaled = find_rescaling(ctx, x, scale);
    if (rescaled) loops->scale_lanes(nodes, scale, x.values);
    dif_laplacian laplacian =
        transposed ? dif_laplacian_transposed(filter->laplacian) : filter->laplacian;
    DIF_TRY(functions_of(filter)->apply(ctx, filter, laplacian, x, accuracy));
    if (!rescaled) return DIF_OK;
    for (int l = 0; l < x.width; l++) scale[l] = 1 / scale[l];
    loops->scale_lanes(nodes, scale, x.values);
    return DIF_OK;
}

dif_status dif_filter_expect(dif_ctx *ctx, dif_filter *filter, double panels, int width) {
    return filter->is_scalar ? DIF_OK : functions_of(filter)->expect(ctx, filter, panels, width);
}

static dif_status prepare_matrix(dif_ctx *ctx, const dif_filter *filter, int width) {
    const dif_matrix *matrix = filter->solver ? dif_solver_matrix(filter->solver) : filter->matrix;
    return matrix ? dif_matrix_prepare(ctx, matrix, width) : DIF_OK;
}

dif_status dif_filter_prepare(dif_ctx *ctx, dif_filter *filter, int width) {
    for (int s = 0; s < filter->stage_count; s++)
        DIF_TRY(prepare_matrix(ctx, filter->stages[s], width));
    return prepare_matrix(ctx, filter, width);
}

bool dif_filter_has_factor(const dif_filter *filter) {
    if (filter->directed_solver) return dif_directed_has_factor(filter->directed_solver);
    return filter->solver && dif_solver_factor(filter->solver);
}

bool dif_filter_is_direct(const dif_filter *filter) {
    if (filter->directed_solver) return dif_directed_is_direct(filter->directed_solver);
    if (filter->solver) return dif_solver_is_direct(filter->solver);
    return filter->is_scalar && filter->spec.method != DIF_ITERATIVE;
}

static bool has_settled(const dif_filter *filter) {
    return !(filter->solver || filter->directed_solver) || dif_filter_has_factor(filter) ||
           filter->spec.method == DIF_ITERATIVE;
}

bool dif_filter_is_repeatable(const dif_filter *filter) {
    for (int s = 0; s < filter->stage_count; s++)
        if (!has_settled(filter->stages[s])) return false;
    return has_settled(filter);
}

dif_work dif_filter_work(const dif_filter *filter, size_t rows, int width) {
    dif_work copying = dif_cost_streamed((double)rows * width);
    return copying + (filter->is_scalar ? 0 : functions_of(filter)->work(filter, width));
}
