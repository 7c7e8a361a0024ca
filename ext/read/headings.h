/* headings.h: the words that people usually put above columns. */
#ifndef EXT_HEADINGS_H
#define EXT_HEADINGS_H

#include "ext/values/text.h"

typedef enum {
    HEADING_UNUSUAL,
    HEADING_NODE, /* Such as gene_a or Node1. */
    HEADING_SOURCE,
    HEADING_TARGET,
    HEADING_SAMPLE,
    HEADING_VALUE,
    HEADING_NAME /* Any other usual heading, such as id or label. */
} heading_role;

/* A heading is usual if it starts with a usual word, and has nothing else but such words, single
 * letters and single digits. So are from_stop and the like. Its role is that of the first word. */
heading_role heading_role_of(span heading);
/* Whether they name the two ends of an edge, as from and to do, or InteractorA and InteractorB. */
bool headings_are_a_pair(span first, span second);
/* The letters that the text starts with, up to a capital that begins another word. */
span first_word(span text);

#endif
