#include "ekstagd/reconcile/heritage.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/target.h"

#define HERITAGE_LIMIT 256

static struct heirloom *find(const struct heritage *heritage, const struct tag *tag)
{
    VEC_EACH (heirloom, heritage)
        if (str_eq(heirloom->key, tag->key) && str_eq(heirloom->value, tag->value))
            return heirloom;
    return NULL;
}

static void drop(struct heritage *heritage, size_t index)
{
    free(heritage->items[index].key);
    free(heritage->items[index].value);
    VEC_REMOVE(heritage, index);
}

static const struct tag *held_tag(const struct group *group, const char *key)
{
    VEC_EACH (asg, &group->asgs) {
        const struct tag *tag = tagset_find(&(*asg)->tags, key);
        if (tag)
            return tag;
    }
    return NULL;
}

/* An instance may be launched just before a tag is removed, so the value is kept until that instance has been read. */
static bool is_worth_keeping(const struct group *group, struct heirloom *heirloom)
{
    const struct tag *tag = held_tag(group, heirloom->key);
    if (tag) {
        heirloom->owned = tag->remembered;
        heirloom->released_at = 0;
        return true;
    }
    double now = target_now(group->target);
    if (heirloom->released_at == 0)
        heirloom->released_at = now;
    return heirloom->owned && now - heirloom->released_at <= 2 * group->target->fleet->config->refresh;
}

void heritage_update(struct group *group)
{
    struct heritage *heritage = &group->heritage;
    VEC_EACH (asg, &group->asgs) {
        VEC_EACH (tag, &(*asg)->tags) {
            if (!tag->launch || key_is_reserved(&group->protection, tag->key) || find(heritage, tag))
                continue;
            if (heritage->len == HERITAGE_LIMIT)
                drop(heritage, 0);
            *VEC_PUSH(heritage) = (struct heirloom){.key = xstrdup(tag->key), .value = xstrdup(tag->value)};
        }
    }
    for (size_t i = heritage->len; i-- > 0;)
        if (!is_worth_keeping(group, &heritage->items[i]))
            drop(heritage, i);
}

void heritage_select(const struct heritage *heritage, const struct tagset *instance_tags, struct tagset *inherited)
{
    VEC_EACH (heirloom, heritage)
        if (heirloom->owned && str_eq(tagset_value(instance_tags, heirloom->key), heirloom->value))
            tagset_put(inherited, heirloom->key, heirloom->value, false);
}

static bool has_unclaimed_heirloom(const struct heritage *heritage, const struct resource *instance)
{
    VEC_EACH (heirloom, heritage) {
        const struct tag *tag = heirloom->owned ? tagset_find(&instance->tags, heirloom->key) : NULL;
        if (tag && !tag->remembered && str_eq(tag->value, heirloom->value))
            return true;
    }
    return false;
}

bool heritage_awaits_claim(const struct group *group)
{
    double now = target_now(group->target);
    VEC_EACH (item, &group->running) {
        const struct resource *resource = *item;
        if (resource->type != RESOURCE_INSTANCE || !setback_waits(&resource->setback, now))
            continue;
        const struct error *error = resource->setback.error;
        bool turned_away = error && (error->kind == ERROR_DENIED || error->kind == ERROR_REFUSED);
        if (!turned_away && has_unclaimed_heirloom(&group->heritage, resource))
            return true;
    }
    return false;
}

void heritage_done(struct heritage *heritage)
{
    while (heritage->len)
        drop(heritage, heritage->len - 1);
    VEC_FREE(heritage);
}
