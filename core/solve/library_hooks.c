/* Functions that CHOLMOD and Scotch expect to be linked with. The linker takes these, so it leaves
 * out the libraries that would otherwise supply them. */
#include <cholmod.h>

/* cholmod_analyze refers to every ordering, but ordering.c always hands it a permutation. */
int dif_no_metis(void) __asm__("cholmod_metis");
int dif_no_nesdis(void) __asm__("cholmod_nested_dissection");
int dif_no_colamd(void) __asm__("cholmod_colamd");

int dif_no_metis(void) {
    return 0;
}

int dif_no_nesdis(void) {
    return 0;
}

int dif_no_colamd(void) {
    return 0;
}

/* The core never prints. Both libraries also return their errors. */
int cholmod_error(int status, const char *file, int line, const char *message,
                  cholmod_common *Common) {
    (void)file;
    (void)line;
    (void)message;
    Common->status = status;
    return 1;
}

void dif_scotch_error(void) __asm__("SCOTCH_errorPrint");
void dif_scotch_warning(void) __asm__("SCOTCH_errorPrintW");

void dif_scotch_error(void) {}

void dif_scotch_warning(void) {}
