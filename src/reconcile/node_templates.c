#include "ekstagd/reconcile/node_templates.h"

#include "ekstagd/base/text.h"

/* Borrows its strings, and names nothing if the node has no template. */
static struct template_ref ref_of(const struct group *group, const struct resource *resource)
{
    const struct resource *instance =
        resource->type == RESOURCE_INSTANCE
            ? resource
            : resources_find(group_members(group, RESOURCE_INSTANCE), resource->seen.parent_id);
    const char *id = instance ? tagset_value(&instance->tags, TEMPLATE_ID_KEY) : NULL;
    const char *version = id ? tagset_value(&instance->tags, TEMPLATE_VERSION_KEY) : NULL;
    if (version)
        return (struct template_ref){.id = (char *)id, .version = (char *)version};

    /* One that does not say goes by what its Auto Scaling group launches now. */
    const struct resources *asgs = group_members(group, RESOURCE_ASG);
    return asgs->len > 0 ? *asgs->items[0]->seen.template : (struct template_ref){0};
}

static const struct template_version *find(const struct group *group, const struct template_ref *ref)
{
    VEC_EACH (watcher, &group->node_templates) {
        const struct template_version *version = template_of(*watcher);
        if (str_eq(version->ref.id, ref->id) && str_eq(version->ref.name, ref->name) &&
            str_eq(version->ref.version, ref->version))
            return version;
    }
    return NULL;
}

struct template_gift node_templates_gift(const struct group *group, const struct resource *resource)
{
    static const struct tagset nothing;
    if (!kind_has_asg(group->kind) || !sources_may_have_template(&group->sources))
        return (struct template_gift){.state = GIFT_NONE};
    const struct template_ref ref = ref_of(group, resource);
    if (!ref.id && !ref.name)
        return (struct template_gift){GIFT_KNOWN, .tags = &nothing};
    const struct template_version *version = find(group, &ref);
    if (version && template_is_gone(version))
        return (struct template_gift){.state = GIFT_LOST};
    if (!version || poll_state(&version->poll, 0) != POLL_GOOD)
        return (struct template_gift){GIFT_UNREAD, .is_on_its_way = !version || !version->poll.error};
    return (struct template_gift){GIFT_KNOWN, .tags = &version->facts.tags[resource->type]};
}

void node_templates_want(struct group *group, const struct resource *resource)
{
    const struct template_ref ref = ref_of(group, resource);
    if ((!ref.id && !ref.name) || find(group, &ref))
        return;
    struct watcher *watcher = *VEC_PUSH(&group->node_templates) = NEW(struct watcher);
    struct template_version *version =
        templates_watch(&group->sources.inventory->templates, &ref, watcher, &group->mark);

    /* Another may have had it read already. */
    if (template_gather(version, 0, AWS_ROUTINE) != POLL_WANTED)
        group_mark(group);
}

bool node_templates_changed(struct group *group)
{
    bool changed = false;
    VEC_EACH (watcher, &group->node_templates)
        changed |= TAKE((*watcher)->changed);
    return changed;
}

const struct error *node_templates_error(const struct group *group)
{
    VEC_EACH (watcher, &group->node_templates)
        if ((*watcher)->poll->error && !template_is_gone(template_of(*watcher)))
            return (*watcher)->poll->error;
    return NULL;
}
