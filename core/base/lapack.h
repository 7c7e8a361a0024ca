/* lapack.h: the BLAS and LAPACK routines we call. Matrices are stored by columns. The trailing
 * size_t arguments are the lengths of the strings, which Fortran passes as hidden arguments. */
#ifndef DIF_LAPACK_H
#define DIF_LAPACK_H

#include "core/base/context.h"

/* A thread must have a workspace open while it calls any of them. */
typedef struct {
    char *memory; /* NULL if the system refused it. */
    void *outer;
} dif_blas_workspace;
dif_blas_workspace dif_blas_open(size_t order); /* For matrices up to this order. */
void dif_blas_close(dif_blas_workspace *workspace);

/* Opens one until the end of the scope, or returns from the calling function. */
#define DIF_USE_BLAS(ctx, order)                                                                   \
    dif_blas_workspace blas_ __attribute__((cleanup(dif_blas_close))) = dif_blas_open(order);      \
    if (!blas_.memory) return dif_fail(ctx, DIF_NOMEM, "out of memory")

void dgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
            const int *k, const double *alpha, const double *a, const int *lda, const double *b,
            const int *ldb, const double *beta, double *c, const int *ldc, size_t, size_t);

/* Every eigenpair of a symmetric matrix. */
void dsyevd_(const char *job, const char *triangle, const int *n, double *a, const int *lda,
             double *values, double *work, const int *lwork, int *iwork, const int *liwork,
             int *info, size_t, size_t);

/* The stages of dsyevd: a panel of the reduction to tridiagonal form and its update, the
 * tridiagonal eigenproblem, and the back-transformation of its eigenvectors. */
void dlatrd_(const char *triangle, const int *n, const int *width, double *a, const int *lda,
             double *off_diagonal, double *reflectors, double *w, const int *ldw, size_t);
void dsyr2k_(const char *triangle, const char *transpose, const int *n, const int *k,
             const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
             const double *beta, double *c, const int *ldc, size_t, size_t);
void dstedc_(const char *job, const int *n, double *diagonal, double *off_diagonal, double *vectors,
             const int *ldv, double *work, const int *lwork, int *iwork, const int *liwork,
             int *info, size_t);
void dormtr_(const char *side, const char *triangle, const char *transpose, const int *m,
             const int *n, double *a, const int *lda, const double *reflectors, double *c,
             const int *ldc, double *work, const int *lwork, int *info, size_t, size_t, size_t);

/* Chosen eigenvalues of a symmetric tridiagonal matrix, by bisection. */
void dstebz_(const char *range, const char *order, const int *n, const double *low,
             const double *high, const int *first, const int *last, const double *tolerance,
             const double *diagonal, const double *off_diagonal, int *found, int *blocks,
             double *values, int *block_of, int *block_end, double *work, int *iwork, int *info,
             size_t, size_t);

/* Chosen eigenpairs of a symmetric band matrix. */
void dsbevx_(const char *job, const char *range, const char *triangle, const int *n,
             const int *off_diagonal, double *band, const int *ldb, double *q, const int *ldq,
             const double *low, const double *high, const int *first, const int *last,
             const double *tolerance, int *found, double *values, double *vectors, const int *ldv,
             double *work, int *iwork, int *failed, int *info, size_t, size_t, size_t);

/* A singular value decomposition that keeps the small values' digits, by Jacobi rotations. */
void dgejsv_(const char *accuracy, const char *left, const char *right, const char *range,
             const char *transpose, const char *perturb, const int *m, const int *n, double *a,
             const int *lda, double *values, double *u, const int *ldu, double *v, const int *ldv,
             double *work, const int *lwork, int *iwork, int *info, size_t, size_t, size_t, size_t,
             size_t, size_t);

/* The rotations alone, which are quick on a matrix that is nearly diagonal. */
void dgesvj_(const char *shape, const char *left, const char *right, const int *m, const int *n,
             double *a, const int *lda, double *values, const int *mv, double *v, const int *ldv,
             double *work, const int *lwork, int *info, size_t, size_t, size_t);

/* A Cholesky factor, and the inverse of a triangle. */
void dpotf2_(const char *triangle, const int *n, double *a, const int *lda, int *info, size_t);
void dtrti2_(const char *triangle, const char *diagonal, const int *n, double *a, const int *lda,
             int *info, size_t, size_t);

#endif
