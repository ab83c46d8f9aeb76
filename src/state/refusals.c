#include "ekstagd/state/refusals.h"

#include "ekstagd/base/text.h"

#define LONGEST_WAIT 3600.0

void refusals_note(struct refusals *refusals, const struct timing *timing, const char *key, const char *value,
                   struct failure *failure)
{
    struct refusal *found = NULL;
    VEC_EACH (refusal, refusals)
        if (str_eq(refusal->key, key) && str_eq(refusal->value, value))
            found = refusal;
    if (!found) {
        found = VEC_PUSH(refusals);
        *found = (struct refusal){.key = xstrdup(key), .value = xstrdup(value)};
    }
    backoff_note(&found->backoff, timing, failure, LONGEST_WAIT);
}

static void drop(struct refusals *refusals, size_t index)
{
    struct refusal *refusal = &refusals->items[index];
    free(refusal->key);
    free(refusal->value);
    backoff_clear(&refusal->backoff);
    VEC_REMOVE(refusals, index);
}

static bool concerns(const struct refusal *refusal, const struct change *change)
{
    return str_eq(refusal->key, change->key) && str_eq(refusal->value, change->new ? change->new->value : NULL);
}

static bool still_stands(const struct refusal *refusal, const struct plan *plan)
{
    VEC_EACH (change, &plan->changes)
        if (concerns(refusal, change))
            return true;
    VEC_EACH (change, &plan->skipped)
        /* A tag that could not be removed for room shows only in the one that has none. */
        if (change->skipped == SKIP_REFUSED ? concerns(refusal, change)
                                            : !refusal->value && change->skipped == SKIP_NO_ROOM)
            return true;
    return false;
}

void refusals_prune(struct refusals *refusals, const struct plan *plan)
{
    for (size_t i = refusals->len; i-- > 0;)
        if (!still_stands(&refusals->items[i], plan))
            drop(refusals, i);
}

void refusals_done(struct refusals *refusals)
{
    while (refusals->len)
        drop(refusals, 0);
    VEC_FREE(refusals);
}
