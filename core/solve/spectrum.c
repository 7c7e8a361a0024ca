/* The usual method finds eigenvalues to within rounding of the largest, which leaves nothing of the
 * small ones when weights lie many orders apart. Then we factor the matrix as GGᵀ without
 * subtracting and take G's singular values by Jacobi rotations: slower, but each keeps its digits
 * (Demmel and others, 1999). */
#include "core/solve/spectrum.h"

#include "core/base/lapack.h"
#include "core/base/parallel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 32000 }; /* LAPACK counts its workspace in an int. */
enum { MOST_UNINTERRUPTED_NODES = 200 };
static const double LARGEST_PLAIN_CONDITION = 1e6;

/* One allocation, which an interrupted call leaves to the thread that is still working on it. */
typedef struct {
    int size, work_size, whole_size, info;
    bool graded;
    double *matrix, *root_mass, *values, *work;
    int *whole;
    const double *found_values, *found_vectors;
} problem;

static size_t work_size(size_t n) {
    return 2 * n * n + 80 * n + 80;
}

static size_t problem_bytes(size_t n) {
    return sizeof(problem) + (n * n + 2 * n + work_size(n)) * sizeof(double) +
           (5 * n + 3) * sizeof(int);
}

dif_status dif_spectrum_require(dif_ctx *ctx, size_t nodes, double bytes) {
    if (nodes <= MOST_NODES) return dif_require_memory(ctx, bytes + (double)problem_bytes(nodes));
    return dif_fail(ctx, DIF_BUDGET, "a component has %zu nodes, and the limit is %d", nodes,
                    MOST_NODES);
}

double dif_spectrum_seconds(size_t nodes) {
    return 1e-10 * pow((double)nodes, 3) + 1e-7 * pow((double)nodes, 2);
}

/* Fills the matrix with the component's weights, and 0 on the diagonal. */
static void load(problem *task, const dif_graph *graph, const dif_matrix *matrix,
                 const double *mass, size_t first) {
    size_t n = (size_t)task->size;
    memset(task->matrix, 0, n * n * sizeof(double));
    for (size_t i = 0; i < n; i++) {
        task->root_mass[i] = sqrt(mass[graph->by_component[first + i]]);
        for (int64_t e = matrix->start[first + i]; e < matrix->start[first + i + 1]; e++)
            task->matrix[i * n + (size_t)matrix->column[e] - first] =
                matrix->weight ? matrix->weight[e] : 1;
    }
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    return sum;
}

static void solve_plain(problem *task) {
    size_t n = (size_t)task->size;
    for (size_t i = 0; i < n; i++) {
        double *column = task->matrix + i * n;
        column[i] = -sum_of(column, n);
        for (size_t j = 0; j < n; j++) column[j] /= -task->root_mass[i] * task->root_mass[j];
    }
    dsyevd_("V", "L", &task->size, task->matrix, &task->size, task->values, task->work,
            &task->work_size, task->whole, &task->whole_size, &task->info, 1, 1);
    task->found_values = task->values + 1;
    task->found_vectors = task->matrix + n;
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
        if (links[i] == 0) continue;
        double *column = task->matrix + i * n;
        double share = links[i] / total;
        for (size_t j = 0; j < n; j++) column[j] += share * links[j];
        column[i] = column[pivot] = 0;
        degree[i] = sum_of(column, n);
    }
    degree[pivot] = 0;
}

static void solve_graded(problem *task) {
    size_t n = (size_t)task->size;
    int columns = task->size - 1;
    double *factor = task->work;
    double *work = factor + n * n;
    int work_left = task->work_size - task->size * task->size;
    for (size_t i = 0; i < n; i++) task->values[i] = sum_of(task->matrix + i * n, n);
    for (size_t k = 0; k + 1 < n; k++) eliminate_one(task, task->values, factor + k * n);
    dgejsv_("F", "U", "N", "N", "N", "N", &task->size, &columns, factor, &task->size, task->values,
            task->matrix, &task->size, work, &task->size, work, &work_left, task->whole,
            &task->info, 1, 1, 1, 1, 1, 1);
    for (size_t k = 0; k + 1 < n; k++)
        task->values[k] = pow(work[0] / work[1] * task->values[k], 2);
    task->found_values = task->values;
    task->found_vectors = task->matrix;
}

static void solve(void *work) {
    problem *task = work;
    (task->graded ? solve_graded : solve_plain)(task);
}

dif_status dif_component_spectrum(dif_ctx *ctx, const dif_graph *graph, const dif_matrix *matrix,
                                  const double *mass, size_t component, double *values,
                                  double *vectors) {
    size_t first = (size_t)graph->component_start[component];
    size_t n = (size_t)graph->component_start[component + 1] - first;
    DIF_TRY(dif_poll(ctx));
    DIF_TRY(dif_spectrum_require(ctx, n, 0));
    problem *task = malloc(problem_bytes(n));
    if (!task) return dif_fail(ctx, DIF_NOMEM, "out of memory");
    *task = (problem){(int)n, (int)work_size(n), 5 * (int)n + 3, .matrix = (double *)(task + 1)};
    task->root_mass = task->matrix + n * n;
    task->values = task->root_mass + n;
    task->work = task->values + n;
    task->whole = (int *)(task->work + task->work_size);
    for (;; task->graded = true) {
        load(task, graph, matrix, mass, first);
        if (n > MOST_UNINTERRUPTED_NODES) {
            DIF_TRY(dif_run_abandonable(ctx, solve, free, task, true));
        } else {
            solve(task);
        }
        if (task->graded || task->values[1] * LARGEST_PLAIN_CONDITION > task->values[n - 1]) break;
    }
    int info = task->info;
    memcpy(values, task->found_values, (n - 1) * sizeof *values);
    memcpy(vectors, task->found_vectors, (n - 1) * n * sizeof *vectors);
    free(task);
    return info ? dif_fail(ctx, DIF_NUMERIC, "LAPACK found no spectrum (%d)", info) : DIF_OK;
}
