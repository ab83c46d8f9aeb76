#include "ekstagd/state/former_parents.h"

#include "ekstagd/base/text.h"

static int compare_id(const void *id, const void *parent)
{
    return str_order(id, ((const struct former_parent *)parent)->id);
}

static void forget(struct former_parent *parent)
{
    free(parent->id);
    tagset_done(&parent->tags);
}

static void expire(struct former_parents *parents, double now)
{
    unsigned kept = 0;
    VEC_EACH (parent, parents) {
        if (parent->until > now)
            parents->items[kept++] = *parent;
        else
            forget(parent);
    }
    parents->len = kept;
}

void former_parents_add(struct former_parents *parents, const char *id, struct tagset *tags, double now, double span)
{
    if (now >= parents->next_expiry) {
        expire(parents, now);
        parents->next_expiry = now + span;
    }
    size_t index;
    if (VEC_SEARCH(parents, id, compare_id, &index))
        forget(&parents->items[index]);
    else
        VEC_INSERT(parents, index);
    parents->items[index] = (struct former_parent){xstrdup(id), TAKE(*tags), now + span};
}

const struct tagset *former_parents_find(const struct former_parents *parents, const char *id)
{
    size_t index;
    return VEC_SEARCH(parents, id, compare_id, &index) ? &parents->items[index].tags : NULL;
}

void former_parents_done(struct former_parents *parents)
{
    VEC_EACH (parent, parents)
        forget(parent);
    VEC_FREE(parents);
}
