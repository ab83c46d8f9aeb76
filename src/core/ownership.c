#include "ekstagd/core/ownership.h"

#include "ekstagd/base/text.h"

#include <string.h>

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
        enum marker_form form = marker_form(tag->value);
        markers.any_invalid |= form != MARKER_VALID;
        markers.newer_format |= form == MARKER_NEWER;
    }
    return markers;
}

const struct tag *markers_holder(const struct markers *markers, struct key_hash hash)
{
    for (size_t i = 0; i < markers->count; i++)
        if ((markers->any_invalid ? marker_lists : valid_marker_lists)(markers->first[i].value, hash))
            return &markers->first[i];
    return NULL;
}

enum claim markers_claim(const struct markers *markers, struct key_hash hash)
{
    const struct tag *holder = markers_holder(markers, hash);
    return !holder ? CLAIM_NONE : holder == markers->own ? CLAIM_OURS : CLAIM_RIVAL;
}

bool markers_rival_lists(const struct markers *markers, struct key_hash hash)
{
    for (size_t i = 0; i < markers->count; i++)
        if (&markers->first[i] != markers->own && marker_lists(markers->first[i].value, hash))
            return true;
    return false;
}

static size_t count_equal(const struct key_hash *hashes, size_t count, struct key_hash hash)
{
    size_t equal = 0;
    for (size_t i = 0; i < count; i++)
        equal += memcmp(&hashes[i], &hash, sizeof hash) == 0;
    return equal;
}

void ownership_remember(struct tagset *tags, const char *owner)
{
    struct markers markers = markers_read(tags, owner);
    if (markers.count == 0)
        return;
    AUTO_FREE struct key_hash *hashes = xcalloc(tags->len, sizeof *hashes);
    for (size_t i = 0; i < tags->len; i++)
        hashes[i] = marker_hash(tags->items[i].key);
    for (size_t i = 0; i < tags->len; i++) {
        enum claim claim = markers_claim(&markers, hashes[i]);
        if (claim != CLAIM_NONE)
            tags->items[i].remembered = claim == CLAIM_OURS && count_equal(hashes, tags->len, hashes[i]) == 1;
    }
}
