#include "ekstagd/state/resource.h"

#include "ekstagd/base/pair.h"

#include <math.h>
#include <string.h>

struct resource *resource_new(enum resource_type type, const char *id)
{
    struct resource *resource = xcalloc(1, sizeof *resource + strlen(id) + 1);
    resource->type = type;
    resource->id = memcpy(resource + 1, id, strlen(id) + 1);
    return resource;
}

void resource_forget_ownership(struct resource *resource, const char *owner, const struct timing *timing)
{
    VEC_EACH (tag, &resource->tags)
        tag->remembered = false;
    ownership_remember(&resource->tags, owner, resource->origin);

    /* An earlier read would be taken to lag, and have our last writes laid over it. */
    double believed_from = recent_writes_believed_from(&resource->recent_writes, timing);
    resource->reread_after = fmax(resource->reread_after, fmax(timing->now, believed_from));
    resource->marker_decides = true;
}

void resource_free(struct resource *resource)
{
    if (resource->slot)
        *resource->slot = NULL;
    tagset_done(&resource->tags);
    recent_writes_done(&resource->recent_writes);
    tamper_forget_all(&resource->tamperings);
    refusals_done(&resource->refusals);
    backoff_clear(&resource->retry.backoff);
    template_ref_free(resource->seen.template);
    strvec_done(&resource->seen.attached);
    footprint_done(&resource->seen.footprint);
    pair_release(resource->seen.parent_id);
    pair_release(resource->role.namespace);
    free(resource->announcement.overwrites);
    free(resource);
}

bool resource_observe(struct resource *resource, const struct timing *timing, const char *owner, struct tagset *tags,
                      double began)
{
    resource->read_at = began;
    bool remembers = !resource->marker_decides;
    if (began >= resource->reread_after) {
        resource->reread_after = 0;
        resource->marker_decides = false;
    }
    recent_writes_correct(&resource->recent_writes, timing, tags, began);
    if (tagset_equal(tags, &resource->tags))
        return false;

    if (remembers)
        tamper_suspect(&resource->tamperings, &resource->tags, tags, owner);
    VEC_EACH (tag, tags) {
        const struct tag *before = tagset_find(&resource->tags, tag->key);
        tag->remembered |= remembers && before && before->remembered;
    }
    ownership_remember(tags, owner, resource->origin);
    tagset_done(&resource->tags);
    resource->tags = TAKE(*tags);
    VEC_TRIM(&resource->tags);
    resource->compared = false;
    resource->changed_by_others = true;
    return true;
}

void resource_note_write(struct resource *resource, const char *owner, const struct step *step,
                         struct past_write *write)
{
    recent_writes_add(&resource->recent_writes, write);
    tamper_note_repair(&resource->tamperings, step);
    for (const struct tag *tag = step->tags; tag < step->tags + step->tag_count; tag++) {
        if (step->deletes)
            tagset_remove(&resource->tags, tag->key);
        else
            tagset_put(&resource->tags, tag->key, tag->value, tag->launch)->remembered = true;
    }
    VEC_TRIM(&resource->tags);
    resource->compared = false;

    /* A marker of our own making says all that is ours. */
    if (step->has_marker) {
        VEC_EACH (tag, &resource->tags)
            tag->remembered = false;
        ownership_remember(&resource->tags, owner, resource->origin);
    }
}

static int compare_id(const void *id, const void *resource)
{
    return strcmp(id, (*(struct resource *const *)resource)->id);
}

struct resource *resources_find(const struct resources *resources, const char *id)
{
    size_t index;
    return VEC_SEARCH(resources, id, compare_id, &index) ? resources->items[index] : NULL;
}

void resources_add(struct resources *resources, struct resource *resource)
{
    size_t index;
    if (!VEC_SEARCH(resources, resource->id, compare_id, &index))
        *VEC_INSERT(resources, index) = resource;
}

void resources_remove(struct resources *resources, const struct resource *resource)
{
    size_t index;
    if (VEC_SEARCH(resources, resource->id, compare_id, &index))
        VEC_REMOVE(resources, index);
}
