#include "core/directed/equations.h"
#include "core/simd/lanes.h"

#ifdef DIF_SHAPE_scalar
/* The processor's own prefetching loses track of the entries among the scattered reads of x. */
enum { ENTRIES_AHEAD = 512 };

/* For one vector, a mispredicted end of a row costs more than the row's entries. So this has no
 * branch: each group writes its row's sum so far, and the last one's stays. */
DIF_INLINE void pull_groups(const dif_couplings *couplings, bool is_weighted, const double *gain,
                            size_t first, size_t count, const double *x, const double *base,
                            double *out) {
    const uint8_t *ends_row = couplings->ends_row;
    size_t end = (size_t)couplings->start[first + count] / DIF_GROUP_ENTRIES;
    size_t i = 0;
    double sum = 0;
    gain += first;
    /* Takes these cache lines from other cores all at once, rather than stalling on each in turn.
     * On two cores that makes a large solve 1.8 times faster. */
    memset(out, 0, count * sizeof *out);
    for (size_t g = (size_t)couplings->start[first] / DIF_GROUP_ENTRIES; g < end; g++) {
        static const double CARRIED[] = {1, 0};
        double term[DIF_GROUP_ENTRIES];
        size_t is_last = ends_row[g];
        size_t ahead = DIF_MIN(g * DIF_GROUP_ENTRIES + ENTRIES_AHEAD, end * DIF_GROUP_ENTRIES);
        __builtin_prefetch(couplings->column + ahead);
        if (is_weighted) __builtin_prefetch(couplings->weight + ahead);
        UNROLLED_FOR(size_t k = 0; k < DIF_GROUP_ENTRIES; k++) {
            size_t e = g * DIF_GROUP_ENTRIES + k;
            term[k] = (is_weighted ? couplings->weight[e] : 1) * x[couplings->column[e]];
        }
        sum += (term[0] + term[1]) + (term[2] + term[3]);
        out[i] = base ? base[i] + gain[i] * sum : gain[i] * sum;
        sum *= CARRIED[is_last];
        i += is_last;
    }
}
#endif

DIF_INLINE void pull_rows(const dif_couplings *couplings, bool is_weighted, const double *gain,
                          size_t first, size_t count, const double *values, const double *base,
                          double *out) {
    const int64_t *start = couplings->start + first;
    const uint32_t *column = couplings->column;
    const double *weight = couplings->weight;
    const lanes *x = (const lanes *)values;
#ifdef DIF_SHAPE_scalar
    if (couplings->ends_row) {
        pull_groups(couplings, is_weighted, gain, first, count, values, base, out);
        return;
    }
#endif
    for (size_t i = 0; i < count; i++) {
        part sum[PARTS] = {0};
        for (int64_t e = start[i], end = start[i + 1]; e < end; e++)
            EACH_PART(p) sum[p] += (is_weighted ? weight[e] : 1) * x[column[e]].parts[p];
        EACH_PART(p) {
            part value = gain[first + i] * sum[p];
            if (base) value += ((const lanes *)base)[i].parts[p];
            ((lanes *)out)[i].parts[p] = value;
        }
    }
}

static void pull(const dif_couplings *couplings, const double *gain, size_t first, size_t count,
                 const double *x, const double *base, double *out) {
    if (couplings->weight) {
        pull_rows(couplings, true, gain, first, count, x, base, out);
    } else {
        pull_rows(couplings, false, gain, first, count, x, base, out);
    }
}

DIF_DEFINE_LOOPS(coupling) = {pull};
