#include "core/directed/bicgstab.h"
#include "core/simd/lanes.h"

/* T·v */
DIF_INLINE const lanes *swept(const dif_bicgstab_vectors *vectors, const double *v) {
    return (const lanes *)(v - vectors->rows * WIDTH);
}

static void dots(const dif_bicgstab_vectors *vectors, const double *values, size_t first,
                 size_t end, double (*out)[DIF_LANES]) {
    const lanes *image = swept(vectors, values);
    part sum[DIF_DOTS][PARTS] = {0};
    for (size_t i = first / ROWS; i < end / ROWS; i++)
        EACH_PART(k) {
            part shadow = of_rows(vectors->shadow, i, k);
            part v = ((const lanes *)values)[i].parts[k];
            part w = v - image[i].parts[k];
            sum[DIF_SHADOW_V][k] += shadow * v;
            sum[DIF_SHADOW_W][k] += shadow * w;
            sum[DIF_V_V][k] += v * v;
            sum[DIF_V_W][k] += v * w;
            sum[DIF_W_W][k] += w * w;
        }
    for (int d = 0; d < DIF_DOTS; d++) lanes_to(sum[d], out[d]);
}

static void advance(const dif_bicgstab_vectors *vectors, const double *values, bool turns,
                    size_t first, size_t end) {
    const lanes *image = swept(vectors, values);
    const lanes *image_of_p = swept(vectors, vectors->p);
    lanes *p = (lanes *)vectors->p;
    lanes *s = (lanes *)vectors->s;
    lanes *step = (lanes *)vectors->step;
    lanes length = lanes_from(vectors->length);
    lanes beta = lanes_from(vectors->beta);
    for (size_t i = first / ROWS; i < end / ROWS; i++)
        EACH_PART(k) {
            part v = ((const lanes *)values)[i].parts[k];
            part rest = s[i].parts[k] - length.parts[k] * (v - image[i].parts[k]);
            step[i].parts[k] += length.parts[k] * v;
            s[i].parts[k] = rest;
            if (!turns) continue;
            part old = p[i].parts[k];
            p[i].parts[k] =
                rest + beta.parts[k] * (old - length.parts[k] * (old - image_of_p[i].parts[k]));
        }
}

static void measure(const dif_bicgstab_vectors *vectors, const double *values, size_t first,
                    size_t end, double *sizes) {
    part sum[PARTS] = {0};
    lanes largest = {{0}};
    double sums[WIDTH];
    for (size_t i = first / ROWS; i < end / ROWS; i++)
        EACH_PART(k) {
            part size = of_rows(vectors->norm_weight, i, k) *
                        abs_doubles(((const lanes *)values)[i].parts[k]);
            sum[k] += size;
            largest.parts[k] = max_doubles(largest.parts[k], size);
        }
    lanes_to(sum, sums);
    for (int l = WIDTH; l < CELLS; l++) largest.lane[0] = DIF_MAX(largest.lane[0], largest.lane[l]);
    /* A maximum can lose a NaN. */
    for (int l = 0; l < WIDTH; l++)
        sizes[l] = vectors->sums_sizes || !isfinite(sums[l]) ? sums[l] : largest.lane[l];
}

static void raise_to(const double *floor, size_t first, size_t end, double *values) {
    lanes least = lanes_from(floor);
    lanes *x = (lanes *)values;
    for (size_t i = first / ROWS; i < end / ROWS; i++)
        EACH_PART(k) x[i].parts[k] = max_doubles(x[i].parts[k], least.parts[k]);
}

DIF_DEFINE_LOOPS(bicgstab) = {dots, advance, measure, raise_to};
