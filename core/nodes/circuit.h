/* circuit.h: a graph as a network of conductances, and the random-walk times that follow. */
#ifndef DIF_CIRCUIT_H
#define DIF_CIRCUIT_H

#include "core/solve/solver.h"

typedef enum { DIF_RESISTANCE, DIF_COMMUTE_TIME, DIF_HITTING_TIME } dif_circuit_quantity;

/* Keeps what one pair of nodes can reuse from the last. One thread at a time. */
typedef struct dif_circuit dif_circuit;

/* Borrows the graph. */
[[nodiscard]] dif_status dif_circuit_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                         dif_method method, dif_circuit **out);

/* From a to b, within `tolerance` relatively; INFINITY between components. */
[[nodiscard]] dif_status dif_circuit_measure(dif_ctx *ctx, dif_circuit *circuit,
                                             dif_circuit_quantity quantity, int32_t a, int32_t b,
                                             double tolerance, double *out);

/* Whether the last measurement would give the same bits if it were made again. */
bool dif_circuit_was_repeatable(const dif_circuit *circuit);

dif_solver *dif_circuit_solver(const dif_circuit *circuit); /* Of the lifted graph's D - A. */

#endif
