/* We use Scotch rather than CHOLMOD's METIS, which reseeds rand() and replaces the host's signal
 * handlers.
 *
 * When an allocation fails, Scotch may leak, crash or call exit(). So the Makefile renames its
 * calls of malloc, realloc and free to the functions here. They keep a list of its blocks and never
 * return a failure: they jump out of Scotch, and the blocks are freed. */
#include "core/solve/dissection.h"

#include "core/base/os.h"

#include <setjmp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <scotch.h> /* Needs stdio.h. */

static_assert(sizeof(SCOTCH_Num) == sizeof(int32_t), "Scotch must use 32-bit indices");

/* Multilevel separators down to subgraphs of 500 nodes, and minimum fill within those. On meshes
 * this takes half the time of Scotch's default, and gives no larger a factor. */
static const char STRATEGY[] =
    "n{sep=/(vert>500)?m{rat=0.8,vert=100,low=h{pass=5},asc=f{bal=0.4}};,"
    "ole=f{cmin=0,cmax=100000,frat=0},ose=s}";

/* Sits just before each of Scotch's arrays, in a circular list. */
typedef struct block {
    alignas(max_align_t) struct block *previous;
    struct block *next;
} block;

/* The thread's pointer refers to one while Scotch runs. */
typedef struct {
    block blocks;
    jmp_buf out_of_memory;
} heap;

void *dif_scotch_malloc(size_t bytes);
void *dif_scotch_realloc(void *array, size_t bytes);
void dif_scotch_free(void *array);

void *dif_scotch_realloc(void *array, size_t bytes) {
    heap *current_heap = dif_os_thread_pointer();
    block *head = &current_heap->blocks;
    block *own = realloc(array ? (block *)array - 1 : NULL, sizeof *own + bytes);
    if (!own) longjmp(current_heap->out_of_memory, 1);
    if (!array) *own = (block){head, head->next};
    own->previous->next = own->next->previous = own;
    return own + 1;
}

void *dif_scotch_malloc(size_t bytes) {
    return dif_scotch_realloc(NULL, bytes);
}

void dif_scotch_free(void *array) {
    if (!array) return;
    block *own = (block *)array - 1;
    own->previous->next = own->next;
    own->next->previous = own->previous;
    free(own);
}

/* A context of its own gives Scotch one thread, and random numbers that are the same every time. */
static bool order(int32_t nodes, const int32_t *start, const int32_t *neighbor, int32_t *node_at) {
    SCOTCH_Context context;
    SCOTCH_Graph graph;
    SCOTCH_Graph bound;
    SCOTCH_Strat strategy;
    heap *current_heap = dif_os_thread_pointer();
    if (setjmp(current_heap->out_of_memory) != 0) return false;
    if (SCOTCH_contextInit(&context) || SCOTCH_graphInit(&graph) || SCOTCH_graphInit(&bound) ||
        SCOTCH_stratInit(&strategy) || SCOTCH_contextRandomClone(&context) ||
        SCOTCH_contextThreadSpawn(&context, 1, NULL))
        return false;
    SCOTCH_contextRandomSeed(&context, 1);
    bool failed = SCOTCH_graphBuild(&graph, 0, nodes, start, NULL, NULL, NULL, start[nodes],
                                    neighbor, NULL) ||
                  SCOTCH_contextBindGraph(&context, &graph, &bound) ||
                  SCOTCH_stratGraphOrder(&strategy, STRATEGY) ||
                  SCOTCH_graphOrder(&bound, &strategy, NULL, node_at, NULL, NULL, NULL);
    SCOTCH_stratExit(&strategy);
    SCOTCH_graphExit(&bound);
    SCOTCH_graphExit(&graph);
    SCOTCH_contextExit(&context);
    return !failed;
}

bool dif_dissect(int32_t nodes, const int32_t *start, const int32_t *neighbor, int32_t *node_at) {
    heap own = {.blocks = {&own.blocks, &own.blocks}};
    void *outer = dif_os_thread_pointer();
    if (!dif_os_set_thread_pointer(&own)) return false;
    bool succeeded = order(nodes, start, neighbor, node_at);
    dif_os_set_thread_pointer(outer);
    for (block *left = own.blocks.next, *next = NULL; left != &own.blocks; left = next) {
        next = left->next;
        free(left);
    }
    return succeeded;
}
