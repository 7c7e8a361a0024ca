/* The usual method finds eigenvalues to within rounding of the largest, which leaves nothing of the
 * small ones when weights lie many orders apart. Then we factor the matrix as GGᵀ without
 * subtracting and take G's singular values by Jacobi rotations: slower, but each keeps its digits
 * (Demmel and others, 1999). */
#include "core/eigen/full_spectrum.h"

#include "core/base/lapack.h"
#include "core/base/parallel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 32000 }; /* LAPACK counts its workspace in an int. */
enum { PANEL = 32, COLUMNS_AT_ONCE = 512 };

/* One allocation, which an interrupted call leaves to the thread that is still working on it. */
typedef struct {
    int size, work_size, integer_work_size, info;
    int at; /* The first column of the current step. */
    double *matrix, *root_mass, *values, *off_diagonal, *reflectors, *work;
    int *integer_work;
    const double *found_values, *found_vectors;
} problem;

static size_t work_size(size_t n) {
    return 2 * n * n + 80 * n + 80;
}

static size_t problem_bytes(size_t n) {
    return sizeof(problem) + (n * n + 4 * n + work_size(n)) * sizeof(double) +
           (5 * n + 3) * sizeof(int);
}

dif_status dif_spectrum_require(dif_ctx *ctx, size_t nodes, double bytes) {
    if (nodes <= MOST_NODES) return dif_require_memory(ctx, bytes + (double)problem_bytes(nodes));
    return dif_fail(ctx, DIF_BUDGET, "a component has %zu nodes, and the limit is %d", nodes,
                    MOST_NODES);
}

/* Fills the matrix with the component's weights, and 0 on the diagonal. */
static dif_status load(dif_ctx *ctx, problem *task, const dif_graph *graph,
                       const dif_matrix *matrix, const double *mass, size_t first) {
    size_t n = (size_t)task->size;
    for (size_t i = 0; i < n; i++) {
        if (i % PANEL == 0) DIF_TRY(dif_poll(ctx));
        memset(task->matrix + i * n, 0, n * sizeof(double));
        int32_t node = graph->by_component[first + i];
        task->root_mass[i] = sqrt(mass[node]);
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++)
            task->matrix[i * n + (size_t)matrix->row_of_node[graph->neighbor[e]] - first] =
                dif_edge_weight(graph, e);
    }
    return DIF_OK;
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    return sum;
}

static void form_laplacian(void *work) {
    problem *task = work;
    size_t n = (size_t)task->size;
    for (size_t i = 0; i < n; i++) {
        double *column = task->matrix + i * n;
        column[i] = -sum_of(column, n);
        for (size_t j = 0; j < n; j++) column[j] /= -task->root_mass[i] * task->root_mass[j];
    }
}

/* Brings one more panel of columns to tridiagonal form. */
static void reduce_panel(void *work) {
    problem *task = work;
    size_t diagonal = (size_t)task->size + 1;
    int left = task->size - task->at;
    int width = DIF_MIN(left, PANEL);
    int rest = left - width;
    double *corner = task->matrix + (size_t)task->at * diagonal;
    dlatrd_("L", &left, &width, corner, &task->size, task->off_diagonal + task->at,
            task->reflectors + task->at, task->work, &left, 1);
    if (rest > 0)
        dsyr2k_("L", "N", &rest, &width, &(double){-1}, corner + width, &task->size,
                task->work + width, &left, &(double){1}, corner + (size_t)width * diagonal,
                &task->size, 1, 1);
    for (int j = 0; j < width; j++) task->values[task->at + j] = corner[(size_t)j * diagonal];
}

/* Leaves the vectors at the start of `work`. */
static void solve_tridiagonal(void *work) {
    problem *task = work;
    int cells = task->size * task->size;
    dstedc_("I", &task->size, task->values, task->off_diagonal, task->work, &task->size,
            task->work + cells, &(int){task->work_size - cells}, task->integer_work,
            &task->integer_work_size, &task->info, 1);
}

static void reflect_columns(void *work) {
    problem *task = work;
    int cells = task->size * task->size;
    int width = DIF_MIN(task->size - task->at, COLUMNS_AT_ONCE);
    dormtr_("L", "L", "N", &task->size, &width, task->matrix, &task->size, task->reflectors,
            task->work + (size_t)task->at * (size_t)task->size, &task->size, task->work + cells,
            &(int){task->work_size - cells}, &(int){0}, 1, 1, 1);
}

/* Eliminates the node of the largest scaled degree, which joins its neighbours to each other, and
 * writes its column of G. */
static void eliminate_one(problem *task, double *degree, double *factor) {
    size_t n = (size_t)task->size;
    const double *root = task->root_mass;
    size_t pivot = 0;
    for (size_t i = 1; i < n; i++)
        if (degree[i] / root[i] / root[i] > degree[pivot] / root[pivot] / root[pivot]) pivot = i;
    const double *links = task->matrix + pivot * n;
    double total = degree[pivot];
    for (size_t i = 0; i < n; i++) {
        factor[i] = (i == pivot ? total : -links[i]) / sqrt(total) / root[i];
        double *column = task->matrix + i * n;
        column[pivot] =
            0; /* Also if links[i] is 0: underflow can leave an edge on one side only. */
        if (links[i] == 0) continue;
        double share = links[i] / total;
        for (size_t j = 0; j < n; j++) column[j] += share * links[j];
        column[i] = 0;
        degree[i] = sum_of(column, n);
    }
    degree[pivot] = 0;
}

static void solve_graded(void *argument) {
    problem *task = argument;
    size_t n = (size_t)task->size;
    int columns = task->size - 1;
    double *factor = task->work;
    double *work = factor + n * n;
    int work_left = task->work_size - task->size * task->size;
    for (size_t i = 0; i < n; i++) task->values[i] = sum_of(task->matrix + i * n, n);
    for (size_t k = 0; k + 1 < n; k++) eliminate_one(task, task->values, factor + k * n);
    dgejsv_("F", "U", "N", "N", "N", "N", &task->size, &columns, factor, &task->size, task->values,
            task->matrix, &task->size, work, &task->size, work, &work_left, task->integer_work,
            &task->info, 1, 1, 1, 1, 1, 1);
    for (size_t k = 0; k + 1 < n; k++)
        task->values[k] = pow(work[0] / work[1] * task->values[k], 2);
    task->found_values = task->values;
    task->found_vectors = task->matrix;
}

/* Runs `step` for every `stride` columns. Leaves `*task` NULL if it had to be abandoned. */
static dif_status run_steps(dif_ctx *ctx, problem **task, void (*step)(void *work), int stride) {
    problem *own = *task;
    dif_work work = (step == solve_graded ? dif_cost_jacobi : dif_cost_full_spectrum)(own->size);
    for (own->at = 0; own->at < own->size; own->at += stride) {
        DIF_TRY(dif_poll(ctx));
        *task = NULL;
        DIF_TRY(
            dif_call_library(ctx, (dif_library_call){step, free, own, work, (size_t)own->size}));
        *task = own;
    }
    return DIF_OK;
}

/* What dsyevd does, in steps, so that an interrupt leaves little work running. */
static dif_status solve_plain(dif_ctx *ctx, problem **task) {
    (*task)->found_values = (*task)->values + 1;
    (*task)->found_vectors = (*task)->work + (*task)->size;
    DIF_TRY(run_steps(ctx, task, form_laplacian, MOST_NODES));
    DIF_TRY(run_steps(ctx, task, reduce_panel, PANEL));
    DIF_TRY(run_steps(ctx, task, solve_tridiagonal, MOST_NODES));
    return run_steps(ctx, task, reflect_columns, COLUMNS_AT_ONCE);
}

static dif_status solve_component(dif_ctx *ctx, const dif_graph *graph, const dif_matrix *matrix,
                                  const double *mass, size_t component, double *values,
                                  double *vectors) {
    size_t first = (size_t)graph->component_start[component];
    size_t n = dif_component_size(graph, component);
    DIF_TRY(dif_poll(ctx));
    DIF_TRY(dif_spectrum_require(ctx, n, 0));
    problem *task = malloc(problem_bytes(n));
    if (!task) return dif_fail(ctx, DIF_NOMEM, "out of memory");
    *task = (problem){(int)n, (int)work_size(n), 5 * (int)n + 3, .matrix = (double *)(task + 1)};
    task->root_mass = task->matrix + n * n;
    task->values = task->root_mass + n;
    task->off_diagonal = task->values + n;
    task->reflectors = task->off_diagonal + n;
    task->work = task->reflectors + n;
    task->integer_work = (int *)(task->work + task->work_size);
    dif_status status = load(ctx, task, graph, matrix, mass, first);
    if (status == DIF_OK) status = solve_plain(ctx, &task);
    if (status == DIF_OK &&
        !(task->values[1] * DIF_LARGEST_PLAIN_CONDITION > task->values[n - 1])) {
        status = load(ctx, task, graph, matrix, mass, first);
        if (status == DIF_OK) status = run_steps(ctx, &task, solve_graded, MOST_NODES);
    }
    if (status == DIF_OK && task->info != 0)
        status = dif_fail(ctx, DIF_NUMERIC, "LAPACK found no spectrum (%d)", task->info);
    if (status == DIF_OK) {
        memcpy(values, task->found_values, (n - 1) * sizeof *values);
        memcpy(vectors, task->found_vectors, (n - 1) * n * sizeof *vectors);
    }
    free(task);
    return status;
}

dif_status dif_spectrum_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                             const dif_matrix *matrix, const double *mass, dif_spectrum *out) {
    out->entries = 0;
    for (size_t c = 0; c < graph->components; c++)
        out->entries += dif_component_size(graph, c) * (dif_component_size(graph, c) - 1);
    DIF_TRY(dif_spectrum_require(ctx, dif_component_size(graph, 0),
                                 (double)out->entries * sizeof(double)));
    double *vectors = out->vectors = dif_take(ctx, pool, out->entries, sizeof(double));
    double *values = out->values =
        dif_take(ctx, pool, graph->nodes - graph->components, sizeof(double));
    DIF_TRY(pool->status);
    for (size_t c = 0; c < graph->components && dif_component_size(graph, c) > 1; c++) {
        size_t size = dif_component_size(graph, c);
        DIF_TRY(solve_component(ctx, graph, matrix, mass, c, values, vectors));
        values += size - 1;
        vectors += (size - 1) * size;
    }
    return DIF_OK;
}
