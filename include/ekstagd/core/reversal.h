/* Taking one tag back to what it was before a span of changes. */
#pragma once

#include "ekstagd/core/tagset.h"

struct tag_state {
    const char *value; /* NULL if absent; the rest is then false */
    bool launch, owned;
    bool launch_unknown; /* an older record did not say: any flag matches, and the one in place stays */
};

/* Borrows its strings. */
struct reversal {
    const char *key;
    struct tag_state before; /* the first change */
    struct tag_state after;  /* the last */

    /* The last got no answer, so the tag may just as well be as that change found it. */
    bool is_unconfirmed;
    struct tag_state otherwise;
};

/* Those of one resource, sorted by key. */
struct reversals {
    VEC_FIELDS(struct reversal);
};

/* NULL if the key has none. */
const struct reversal *reversals_find(const struct reversals *reversals, const char *key);

/* Someone else's value goes back as a tag of ours, and is then released, so that stopping in between is safe. */
enum reversal_stage {
    REVERSAL_DUE,        /* the tag is as the last change left it */
    REVERSAL_TO_RELEASE, /* all but its ownership is back */
    REVERSAL_DONE,
    REVERSAL_OVERTAKEN, /* it has changed since */
};

/* `tag` is the one in place, or NULL. */
enum reversal_stage reversal_stage(const struct reversal *reversal, const struct tag *tag, bool owned);
