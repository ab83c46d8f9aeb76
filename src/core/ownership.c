#include "ekstagd/core/ownership.h"

#include "ekstagd/base/text.h"

struct markers markers_read(const struct tagset *tags, const char *owner)
{
    struct markers markers = {0};
    VEC_EACH (tag, tags) {
        const char *name = str_after(tag->key, MARKER_KEY_PREFIX);
        if (!name)
            continue;
        if (markers.count++ == 0)
            markers.first = tag;
        if (str_eq(name, owner))
            markers.own = tag;
        markers.newer_format |= marker_form(tag->value) == MARKER_NEWER;
    }
    return markers;
}

const struct tag *markers_holder(const struct markers *markers, struct key_hash hash)
{
    for (size_t i = 0; i < markers->count; i++)
        if (marker_lists(markers->first[i].value, hash))
            return &markers->first[i];
    return NULL;
}

enum claim markers_claim(const struct markers *markers, struct key_hash hash)
{
    const struct tag *holder = markers_holder(markers, hash);
    return !holder ? CLAIM_NONE : holder == markers->own ? CLAIM_OURS : CLAIM_RIVAL;
}

void ownership_remember(struct tagset *tags, const char *owner)
{
    struct markers markers = markers_read(tags, owner);
    if (markers.count == 0)
        return;
    VEC_EACH (tag, tags) {
        enum claim claim = markers_claim(&markers, marker_hash(tag->key));
        if (claim != CLAIM_NONE)
            tag->remembered = claim == CLAIM_OURS;
    }
}
