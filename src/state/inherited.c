#include "ekstagd/state/inherited.h"

#include "ekstagd/base/text.h"

#define INHERITED_LIMIT 256

static bool is_known(const struct inherited_tags *inherited, const struct tag *tag)
{
    VEC_EACH (known, inherited)
        if (str_eq(known->key, tag->key) && str_eq(known->value, tag->value))
            return true;
    return false;
}

static void drop(struct inherited_tags *inherited, size_t index)
{
    free(inherited->items[index].key);
    free(inherited->items[index].value);
    VEC_REMOVE(inherited, index);
}

static const struct tag *find_on_any(const struct resources *asgs, const char *key)
{
    VEC_EACH (asg, asgs) {
        const struct tag *tag = tagset_find(&(*asg)->tags, key);
        if (tag)
            return tag;
    }
    return NULL;
}

/* An instance may be launched just before a tag is removed, so the value is kept until that instance has been read. */
static bool is_worth_keeping(struct inherited_tag *known, const struct timing *timing, const struct tag *held,
                             double instances_done_at)
{
    if (held) {
        known->owned = held->remembered;
        known->released_at = 0;
        return true;
    }
    if (known->released_at == 0)
        known->released_at = timing->now;
    return known->owned &&
           (timing->now - known->released_at <= 2 * timing->refresh || instances_done_at < known->released_at);
}

bool inherited_update(struct inherited_tags *inherited, const struct timing *timing, const struct resources *asgs,
                      const struct protection *protection, double instances_done_at)
{
    VEC_EACH (asg, asgs) {
        VEC_EACH (tag, &(*asg)->tags) {
            if (!tag->launch || key_is_reserved(protection, tag->key) || is_known(inherited, tag))
                continue;
            if (inherited->len == INHERITED_LIMIT)
                drop(inherited, 0);
            *VEC_PUSH(inherited) = (struct inherited_tag){.key = xstrdup(tag->key), .value = xstrdup(tag->value)};
        }
    }
    bool changed = false;
    for (size_t i = inherited->len; i-- > 0;) {
        struct inherited_tag *known = &inherited->items[i];
        bool was_owned = known->owned;
        bool kept = is_worth_keeping(known, timing, find_on_any(asgs, known->key), instances_done_at);
        changed |= was_owned != (kept && known->owned);
        if (!kept)
            drop(inherited, i);
    }
    return changed;
}

static const struct tag *find_inherited(const struct inherited_tag *known, const struct tagset *tags)
{
    const struct tag *tag = known->owned ? tagset_find(tags, known->key) : NULL;
    return tag && str_eq(tag->value, known->value) ? tag : NULL;
}

void inherited_select(const struct inherited_tags *inherited, const struct tagset *tags, struct tagset *selected)
{
    VEC_EACH (known, inherited)
        if (find_inherited(known, tags))
            tagset_put(selected, known->key, known->value, false);
}

bool inherited_is_unclaimed(const struct inherited_tags *inherited, const struct tagset *tags,
                            const struct strvec *keys)
{
    VEC_EACH (known, inherited) {
        const struct tag *tag = find_inherited(known, tags);
        if (tag && !tag->remembered && (!keys || strvec_contains(keys, tag->key)))
            return true;
    }
    return false;
}

void inherited_done(struct inherited_tags *inherited)
{
    while (inherited->len)
        drop(inherited, inherited->len - 1);
    VEC_FREE(inherited);
}
