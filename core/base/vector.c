#include "core/base/vector.h"

bool dif_vectors_identical(const dif_vector *a, const dif_vector *b) {
    size_t count = (size_t)a->count;
    if (a->count != b->count || a->type != b->type || !a->index != !b->index) return false;
    return count == 0 || (memcmp(a->values, b->values, count * dif_type_size(a->type)) == 0 &&
                          (!a->index || memcmp(a->index, b->index, count * sizeof(int32_t)) == 0));
}

size_t dif_vector_bytes(const dif_vector *v) {
    return (size_t)v->count * (dif_type_size(v->type) + (v->index ? sizeof *v->index : 0));
}

dif_vector dif_vector_copy(const dif_vector *v, void *out) {
    dif_vector copy = *v;
    size_t index_bytes = v->index ? (size_t)v->count * sizeof *v->index : 0;
    if (v->index) copy.index = memcpy(out, v->index, index_bytes);
    copy.values = memcpy((char *)out + index_bytes, v->values, dif_vector_bytes(v) - index_bytes);
    return copy;
}
