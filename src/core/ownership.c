#include "ekstagd/core/ownership.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/controller_tags.h"

#include <string.h>

/* Resources that are written together need equal markers, so the id counts only where a call names one anyway. */
struct marker_origin origin_of(const struct provenance *provenance, const struct tagset *tags)
{
    const struct resource_kind *kind = resource_kind(provenance->type);
    const char *name = kind->is_written_alone ? provenance->id : NULL;
    if (!name && kind->found == FOUND_IN_REGION)
        name = tags_first_cluster(tags);
    enum resource_type type = provenance->was_a_disk ? RESOURCE_VOLUME : provenance->type;
    AUTO_FREE char *description =
        xasprintf("%s %s %s %s", resource_kind(type)->name, provenance->region, name ? name : "",
                  provenance->restored_from ? provenance->restored_from : "");
    return marker_origin(description, type == RESOURCE_ASG);
}

static bool have_one_origin(struct marker_origin left, struct marker_origin right)
{
    return left.is_asg == right.is_asg && memcmp(left.text, right.text, MARKER_ORIGIN_LENGTH) == 0;
}

static bool has_marker_of(const struct tagset *tags, struct marker_origin origin)
{
    VEC_EACH (tag, tags) {
        const struct marker marker = marker_parse(str_after(tag->key, MARKER_KEY_PREFIX) ? tag->value : NULL);
        if (marker.form == MARKER_CURRENT && have_one_origin(marker.origin, origin))
            return true;
    }
    return false;
}

bool origin_is_a_former_disk(const struct provenance *provenance, const struct tagset *tags)
{
    if (provenance->type != RESOURCE_PERSISTENT_VOLUME || tags_name_a_claim(tags))
        return false;
    struct provenance on_its_node = *provenance, off_its_node = *provenance;
    on_its_node.type = RESOURCE_VOLUME;
    off_its_node.was_a_disk = true;
    return provenance->was_a_disk || has_marker_of(tags, origin_of(&on_its_node, tags)) ||
           has_marker_of(tags, origin_of(&off_its_node, tags));
}

const struct tag *marker_find(const struct tagset *tags, const char *owner)
{
    char key[MARKER_KEY_SIZE];
    marker_key(owner, key);
    return tagset_find(tags, key);
}

static struct marker_reading read_marker(const struct markers *markers, const struct tag *tag)
{
    struct marker_reading reading = {.tag = tag, .marker = marker_parse(tag->value)};
    const struct marker_origin *origin = &reading.marker.origin;
    if (reading.marker.form != MARKER_CURRENT)
        return reading;
    reading.is_copy = !have_one_origin(*origin, markers->here);
    reading.launch_keys_only = origin->is_asg && !markers->here.is_asg;
    reading.verified = marker_verify(&reading.marker, markers->tags);
    return reading;
}

struct markers markers_read(const struct tagset *tags, const char *owner, struct marker_origin here)
{
    struct markers markers = {.tags = tags, .here = here};
    VEC_EACH (tag, tags) {
        const char *name = str_after(tag->key, MARKER_KEY_PREFIX);
        if (!name)
            continue;
        if (markers.count++ == 0)
            markers.first = tag;
        bool is_own = str_eq(name, owner);
        if (is_own)
            markers.own = read_marker(&markers, tag);
        markers.newer_format |= (is_own ? markers.own.marker.form : marker_parse(tag->value).form) == MARKER_NEWER;
    }
    return markers;
}

static bool reading_has(const struct marker_reading *reading, struct key_hash hash)
{
    enum marker_list list = marker_list_of(&reading->marker, hash);
    if (list == LIST_NONE || (reading->launch_keys_only && list != LIST_COVERING))
        return false;
    return !reading->is_copy || marker_is_among(&reading->marker, reading->verified, hash);
}

static bool has(const struct markers *markers, const struct tag *marker, struct key_hash hash)
{
    if (marker == markers->own.tag)
        return reading_has(&markers->own, hash);
    if (!marker_lists(marker->value, hash))
        return false;
    struct marker_reading reading = read_marker(markers, marker);
    return reading_has(&reading, hash);
}

const struct tag *markers_holder(const struct markers *markers, struct key_hash hash)
{
    for (size_t i = 0; i < markers->count; i++)
        if (has(markers, &markers->first[i], hash))
            return &markers->first[i];
    return NULL;
}

enum claim markers_claim(const struct markers *markers, struct key_hash hash)
{
    const struct tag *holder = markers_holder(markers, hash);
    return !holder ? CLAIM_NONE : holder == markers->own.tag ? CLAIM_OURS : CLAIM_RIVAL;
}

bool markers_rival_lists(const struct markers *markers, struct key_hash hash)
{
    for (size_t i = 0; i < markers->count; i++)
        if (&markers->first[i] != markers->own.tag && has(markers, &markers->first[i], hash))
            return true;
    return false;
}

bool markers_hide_nothing(const struct markers *markers, struct key_hash hash)
{
    const struct marker_reading *own = &markers->own;
    return own->marker.form == MARKER_CURRENT && !own->is_copy && marker_list_of(&own->marker, hash) == LIST_PLAIN;
}

static size_t count_equal(const struct key_hash *hashes, size_t count, struct key_hash hash)
{
    size_t equal = 0;
    for (size_t i = 0; i < count; i++)
        equal += memcmp(&hashes[i], &hash, sizeof hash) == 0;
    return equal;
}

void ownership_remember(struct tagset *tags, const char *owner, struct marker_origin here)
{
    struct markers markers = markers_read(tags, owner, here);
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
