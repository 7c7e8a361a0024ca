/* We link a private OpenBLAS that starts no threads. Its own allocator takes no lock in that build,
 * maps 128 MB whatever the matrix, and retries for ever if refused. So the linker sends its
 * requests here (--wrap), where they get the calling thread's workspace. On macOS, Accelerate needs
 * none of this. */
#include "core/base/lapack.h"

#include <stdlib.h>
#include <string.h>

/* OpenBLAS packs a block of one factor, and beside it at most 1,024 rows of the other. It never
 * touches most of this. */
enum { BLOCK_BYTES = 8 << 20, BYTES_PER_COLUMN = 8 << 10, PAGE = 4096 };

void *dif_blas_buffer(int unused) __asm__("__wrap_blas_memory_alloc");
void dif_blas_buffer_done(void *buffer) __asm__("__wrap_blas_memory_free");

void *dif_blas_buffer(int) {
    return dif_os_thread_pointer();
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

/* Fortran's a // b, padded with blanks. It is all that LAPACK needs of Fortran's run-time library,
 * which we therefore do not link. */
void dif_fortran_concatenate(size_t room, char *out, size_t a_length, const char *a,
                             size_t b_length, const char *b) __asm__("_gfortran_concat_string");

void dif_fortran_concatenate(size_t room, char *out, size_t a_length, const char *a,
                             size_t b_length, const char *b) {
    memset(out, ' ', room);
    memcpy(out, a, DIF_MIN(a_length, room));
    if (room > a_length) memcpy(out + a_length, b, DIF_MIN(b_length, room - a_length));
}

dif_blas_workspace dif_blas_open(size_t order) {
    dif_blas_workspace opened = {NULL, dif_os_thread_pointer()};
    char *memory = malloc(BLOCK_BYTES + BYTES_PER_COLUMN * order);
    if (memory && dif_os_set_thread_pointer(memory + -(uintptr_t)memory % PAGE))
        opened.memory = memory;
    else
        free(memory);
    return opened;
}

void dif_blas_close(dif_blas_workspace *workspace) {
    dif_os_set_thread_pointer(workspace->outer);
    free(workspace->memory);
}
