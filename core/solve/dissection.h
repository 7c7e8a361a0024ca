/* dissection.h: nested dissection, by Scotch. */
#ifndef DIF_DISSECTION_H
#define DIF_DISSECTION_H

#include <stdint.h>

/* Orders a graph given as adjacency lists without repeats. False if memory ran out. */
bool dif_dissect(int32_t nodes, const int32_t *start, const int32_t *neighbor, int32_t *node_at);

#endif
