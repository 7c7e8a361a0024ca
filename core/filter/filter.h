/* filter.h: the operator H = f(L), whatever the kernel. Everything that diffuses goes through here.
 * A new kernel is one file that defines a dif_kernel_descriptor, and its line in dif_kernels. */
#ifndef DIF_FILTER_H
#define DIF_FILTER_H

#include "core/directed/solver.h"
#include "core/graph/laplacian.h"
#include "core/graph/matrix.h"
#include "core/graph/transitions.h"
#include "core/solve/solver.h"

typedef enum {
    DIF_RESOLVENT,
    DIF_HEAT,
    DIF_WALK,
    DIF_RESTART,
    DIF_PINV,
    DIF_CUSTOM,
    DIF_KERNELS
} dif_kernel;

/* The kernels' parameters: the numbers, in the order of dif_filter_spec, and then f. */
enum { DIF_ALPHA, DIF_T, DIF_LAZY, DIF_RESTART_CHANCE, DIF_NUMBERS, DIF_F = DIF_NUMBERS };

/* The host's own f, for DIF_CUSTOM. Call it only where ctx->host is set; a filter does so only
 * while it is being made. DIF_INVALID means that f has no finite value there. */
typedef struct {
    dif_status (*at)(dif_ctx *ctx, void *state, double eigenvalue, double *value);
    void *state;
    /* Whether f is proven to have no feature much narrower than this interval within it. */
    bool (*is_tame)(void *state, double low, double high);
} dif_response;

typedef struct {
    dif_kernel kernel;
    dif_laplacian_kind laplacian;
    dif_method method;
    union { /* 0 where the kernel does not use one. */
        struct {
            double alpha, t, lazy, restart;
        };
        double numbers[DIF_NUMBERS];
    };
    bool takes_plain_steps; /* Heat and walks then keep the digits of tiny entries, at a cost. */
    dif_response response;
} dif_filter_spec;

/* The α of `resolvent`, or the one that gives the same H as `restart`. */
static inline double dif_resolvent_alpha(const dif_filter_spec *spec) {
    return spec->kernel == DIF_RESTART ? (1 - spec->restart) / spec->restart : spec->alpha;
}

typedef struct dif_filter {
    dif_pool pool;
    const struct dif_kernel_descriptor *kernel;
    const dif_graph *graph;
    dif_transitions *transitions; /* Set if the graph is directed; `laplacian` then refers to it. */
    dif_filter_spec spec;
    dif_laplacian laplacian;
    /* The kernel's `start` may set the rest. */
    double at_zero; /* What H does to an isolated node: f(0), but f(1) on a directed graph. */
    bool is_scalar; /* H = at_zero · I, so `apply` is never called. Set when there is no edge. */
    dif_solver *solver;
    dif_directed_solver *directed_solver;
    const dif_matrix *matrix;   /* What `apply` multiplies by, if it has no solver. */
    struct dif_filter **stages; /* The filters that `apply` is made of, if any. */
    int stage_count;
    int work_panels; /* What `apply` takes beside its input and the solver's workspace. */
    void *state;     /* In `pool`. */
} dif_filter;

typedef struct dif_kernel_descriptor {
    const char *name;
    unsigned parameters; /* Bit DIF_ALPHA and so on, for each that it uses. */
    bool is_walk;        /* Needs a Laplacian scaled by the degrees. */
    bool is_positive;    /* H has no negative entry. */
    double (*response)(const dif_filter_spec *spec, double x); /* f(x); NULL for the host's f. */
    /* Its four functions replace those below on a directed graph. NULL if symmetry is needed. */
    const struct dif_kernel_descriptor *directed;
    dif_status (*start)(dif_ctx *ctx, dif_filter *filter);
    /* As dif_solver_expect. */
    dif_status (*expect)(dif_ctx *ctx, dif_filter *filter, double panels, int width);
    /* x := f(L)x for `laplacian`, which is the filter's or its transpose. x has one row per node
     * and entries whose squares neither overflow nor vanish. Several threads may be in here at
     * once. */
    dif_status (*apply)(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian, dif_panel x,
                        dif_accuracy accuracy);
    dif_work (*work)(const dif_filter *filter, int width); /* A guess for one panel. */
} dif_kernel_descriptor;
extern const dif_kernel_descriptor *const dif_kernels[DIF_KERNELS];

/* Differs between filters that differ. Stored indexes record it, so it must stay as it is. */
uint64_t dif_filter_fingerprint(const dif_filter_spec *spec, const char *f);

/* Borrows the graph. A directed one needs a kernel with `directed`, and DIF_FORWARD or
 * DIF_BACKWARD. */
[[nodiscard]] dif_status dif_filter_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                        const dif_filter_spec *spec, dif_filter **out);

/* f(eigenvalue). A null eigenvalue must be given as exactly 0. */
[[nodiscard]] dif_status dif_filter_response(dif_ctx *ctx, const dif_filter_spec *spec,
                                             double eigenvalue, double *value);

/* x := Hx, or Hᵀx. Rows past the graph's nodes count as isolated nodes. */
[[nodiscard]] dif_status dif_filter_apply(dif_ctx *ctx, dif_filter *filter, dif_panel x,
                                          bool transposed, dif_accuracy accuracy);
[[nodiscard]] dif_status dif_filter_expect(dif_ctx *ctx, dif_filter *filter, double panels,
                                           int width);
/* Takes now the lasting memory that the first panel of this width would, so that a caller can see
 * what is left. Follows a dif_filter_expect. */
[[nodiscard]] dif_status dif_filter_prepare(dif_ctx *ctx, dif_filter *filter, int width);
bool dif_filter_has_factor(const dif_filter *filter); /* Its solves are exact to rounding. */
bool dif_filter_is_direct(const dif_filter *filter);  /* Will its next solve use a factor? */
/* Whether the same input will give the same bits from now on. */
bool dif_filter_is_repeatable(const dif_filter *filter);
dif_work dif_filter_work(const dif_filter *filter, size_t rows, int width);

#endif
