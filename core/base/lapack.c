/* We link a private OpenBLAS that starts no threads. Its own allocator takes no lock in that build,
 * maps 128 MB whatever the matrix, and retries for ever if refused. So the linker sends its
 * requests here (--wrap), where they get the calling thread's workspace. */
#include "core/base/lapack.h"

#include <stdlib.h>

/* OpenBLAS packs a block of one factor, and beside it at most 1,024 rows of the other. It never
 * touches most of this. */
enum { BLOCK_BYTES = 8 << 20, BYTES_PER_COLUMN = 8 << 10, PAGE = 4096 };

/* With any other TLS model, glibc allocates on first use, and aborts if it cannot. */
static _Thread_local __attribute__((tls_model("initial-exec"))) void *current_workspace;

void *dif_blas_buffer(int unused) __asm__("__wrap_blas_memory_alloc");
void dif_blas_buffer_done(void *buffer) __asm__("__wrap_blas_memory_free");

void *dif_blas_buffer(int unused) {
    (void)unused;
    return current_workspace;
}

void dif_blas_buffer_done(void *buffer) {
    (void)buffer;
}

/* Its AVX-512 routines for small products use malloc's result unchecked, so none is permitted. */
int dif_blas_permits_skylake(void) __asm__("__wrap_dgemm_small_matrix_permit_SKYLAKEX");
int dif_blas_permits_cooperlake(void) __asm__("__wrap_dgemm_small_matrix_permit_COOPERLAKE");

int dif_blas_permits_skylake(void) {
    return 0;
}

int dif_blas_permits_cooperlake(void) {
    return 0;
}

/* At exit OpenBLAS would clear its table of routines, and crash a call that is still running. */
void dif_blas_quit(void) __asm__("__wrap_gotoblas_dynamic_quit");

void dif_blas_quit(void) {}

dif_blas_workspace dif_blas_open(size_t order) {
    dif_blas_workspace opened = {malloc(BLOCK_BYTES + BYTES_PER_COLUMN * order), current_workspace};
    if (opened.memory) current_workspace = opened.memory + -(uintptr_t)opened.memory % PAGE;
    return opened;
}

void dif_blas_close(dif_blas_workspace *workspace) {
    current_workspace = workspace->outer;
    free(workspace->memory);
}
