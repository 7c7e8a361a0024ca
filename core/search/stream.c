#include "core/search/stream.h"

#include "core/search/rows.h"

#include <math.h>

/* Small searches all cost about the same, so k grows faster below SMALL_SEARCH. */
enum { FIRST_STREAMED = 16, FIRST_STREAMED_IN_RADIUS = 1024, SMALL_SEARCH = 256 };

dif_stream dif_stream_start(dif_search *search, uint64_t *allowed, size_t k) {
    dif_stream stream = {search, NULL, k, .radius = search->radius, .is_unbounded = k == SIZE_MAX};
    stream.allowed = allowed;
    if (stream.is_unbounded)
        stream.k = isinf(stream.radius) ? FIRST_STREAMED : FIRST_STREAMED_IN_RADIUS;
    return stream;
}

/* A radius that should hold `growth` times the rows given so far, if distance goes on rising as a
 * power of rank. A search that starts from it measures few rows in vain. */
static double guess_radius(const dif_stream *stream, double growth) {
    const dif_search *search = stream->search;
    size_t last = search->found[0] - 1;
    if (last < FIRST_STREAMED) return INFINITY;
    size_t earlier = last / 4;
    double ranks = (double)(stream->excluded + last + 1) / (double)(stream->excluded + earlier + 1);
    double stretch =
        pow(search->matches[last].key / search->matches[earlier].key, log(growth) / log(ranks));
    return stretch > 1 + 1e-6 ? stretch * search->matches[last].key : INFINITY;
}

/* The last tie may go on beyond the rows found, so the next search must find it again. */
static void plan_next_search(dif_stream *stream) {
    dif_search *search = stream->search;
    size_t found = search->found[0];
    size_t given = stream->excluded + found;
    size_t growth = given < SMALL_SEARCH ? 4 : 2;
    size_t settled = found - 1;
    while (settled > 0 && search->matches[settled - 1].key == search->matches[settled].key)
        settled--;
    search->radius = fmin(guess_radius(stream, (double)growth), stream->radius);
    for (size_t i = 0; i < settled; i++)
        dif_set_put(stream->allowed, (size_t)search->matches[i].item, false);
    search->allowed_count -= settled;
    stream->excluded += settled;
    stream->repeated = found - settled;
    stream->k = stream->repeated + growth * given;
}

bool dif_stream_plan(dif_stream *stream) {
    if (stream->search->found && !stream->is_finished) plan_next_search(stream);
    return !stream->is_finished;
}

size_t dif_stream_collect(dif_stream *stream) {
    const dif_search *search = stream->search;
    size_t *found = search->found;
    bool stops_short = search->radius < stream->radius;
    /* Past the radius a tie may be incomplete. */
    while (stops_short && *found > stream->repeated &&
           search->matches[*found - 1].key > search->radius)
        --*found;
    stream->is_finished =
        !stream->is_unbounded || *found == 0 || (*found < stream->k && !stops_short);
    return DIF_MAX(*found, stream->repeated) - stream->repeated;
}
