#include "core/graph/null_space.h"

#include "core/simd/operations.h"

/* On a component, L's null vector is S^a·1 and that of its transpose is S^(1-a)·1. */
void dif_null_levels(const dif_ctx *ctx, const dif_graph *graph, dif_laplacian laplacian,
                     dif_panel x, double *levels) {
    size_t width = (size_t)x.width;
    if (graph->components == 1) {
        double total = 0;
        dif_panels(ctx, 1)->totals(graph->nodes, laplacian.mass, NULL, &total);
        dif_panels(ctx, x.width)->totals(graph->nodes, x.values, laplacian.right, levels);
        for (size_t l = 0; l < width; l++) levels[l] /= total;
        return;
    }
    for (size_t c = 0; c < graph->components; c++) {
        double sums[DIF_LANES] = {0};
        double total = 0;
        for (int32_t i = graph->component_start[c]; i < graph->component_start[c + 1]; i++) {
            size_t node = (size_t)graph->by_component[i];
            double weight = laplacian.right ? laplacian.right[node] : 1;
            total += laplacian.mass[node];
            for (size_t l = 0; l < width; l++) sums[l] += weight * x.values[node * width + l];
        }
        for (size_t l = 0; l < width; l++) levels[c * width + l] = sums[l] / total;
    }
}

void dif_null_add(const dif_ctx *ctx, const dif_graph *graph, dif_laplacian laplacian,
                  const double *levels, double scale, dif_panel x) {
    size_t width = (size_t)x.width;
    if (graph->components == 1) {
        double rise[DIF_LANES];
        for (size_t l = 0; l < width; l++) rise[l] = scale * levels[l];
        dif_panels(ctx, x.width)->raise_by(graph->nodes, rise, laplacian.left, x.values);
        return;
    }
    for (size_t node = 0; node < graph->nodes; node++) {
        const double *level = levels + (size_t)graph->component[node] * width;
        double weight = laplacian.left ? scale * laplacian.left[node] : scale;
        for (size_t l = 0; l < width; l++) x.values[node * width + l] += weight * level[l];
    }
}
