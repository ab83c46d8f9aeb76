#include "ekstagd/reconcile/batch.h"

#include "ekstagd/aws/operation.h"
#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/aws/tagging.h"
#include "ekstagd/reconcile/recovery.h"
#include "ekstagd/reconcile/tamper.h"
#include "ekstagd/reconcile/target.h"

/* A change with storage for what it points at: the caches may be replaced while the call is in flight. */
struct kept_change {
    struct change change;
    struct tag old;
    struct desired_tag new;
};

struct batch {
    struct target *target;
    enum resource_type type;
    unsigned cohort;
    struct step step;
    struct kept_change *changes;
    struct strvec strings;

    struct strvec ids;
    struct resource *resources[MOST_IDS_PER_WRITE]; /* one for each id; NULL once it is gone */
    struct tag_write arguments;
};

static const char *keep(struct batch *batch, const char *text)
{
    strvec_add(&batch->strings, text);
    return batch->strings.items[batch->strings.len - 1];
}

static const struct change *keep_change(struct batch *batch, const struct change *change, struct kept_change *kept)
{
    kept->change = (struct change){.action = change->action, .key = keep(batch, change->key)};
    if (change->old) {
        kept->old = (struct tag){.value = keep(batch, change->old->value), .launch = change->old->launch};
        kept->change.old = &kept->old;
    }
    if (change->new) {
        kept->new = (struct desired_tag){
            .value = keep(batch, change->new->value), .source = change->new->source, .launch = change->new->launch};
        kept->change.new = &kept->new;
    }
    return &kept->change;
}

struct batch *batch_new(struct target *target, const struct resource *first, const struct step *step)
{
    struct batch *batch = NEW(struct batch);
    batch->target = target;
    batch->type = first->type;
    batch->cohort = first->cohort;
    batch->step = *step;
    for (size_t i = 0; i < step->tag_count; i++) {
        batch->step.tags[i].key = keep(batch, step->tags[i].key);
        batch->step.tags[i].value = keep(batch, step->tags[i].value);
    }
    batch->changes = xcalloc(step->change_count, sizeof *batch->changes);
    for (size_t i = 0; i < step->change_count; i++)
        batch->step.changes[i] = keep_change(batch, step->changes[i], &batch->changes[i]);
    return batch;
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < batch->ids.len; i++)
        if (batch->resources[i] && batch->resources[i]->slot == &batch->resources[i])
            batch->resources[i]->slot = NULL;
    strvec_done(&batch->ids);
    strvec_done(&batch->strings);
    free(batch->changes);
    free(batch);
}

bool batch_may_take(const struct batch *batch, const struct resource *resource)
{
    size_t room = batch->type == RESOURCE_ASG ? 1 : MOST_IDS_PER_WRITE;
    return batch->ids.len < room && resource->type == batch->type && resource->cohort == batch->cohort;
}

void batch_add(struct batch *batch, struct resource *resource, const struct step *step)
{
    if (!step_equal(&batch->step, step))
        return;
    resource->slot = &batch->resources[batch->ids.len];
    *resource->slot = resource;
    strvec_add(&batch->ids, resource->id);
}

/* The resources of one group share each event; a command still gets every one. */
static void announce(const struct batch *batch, struct resource *const *resources, size_t count)
{
    static const char *const events[ACTION_COUNT] = {"tag.added", "tag.updated", "tag.removed", "tag.adopted"};
    const struct group *group = resources[0]->group;
    struct fleet *fleet = batch->target->fleet;
    for (size_t i = 0; i < batch->step.change_count; i++) {
        const struct change *change = batch->step.changes[i];
        struct finding finding = finding_of_change(group_place(group, resources[0]), FINDING_WRITTEN, change);
        finding_log(&finding, LEVEL_INFO, events[change->action], "", count);
        fleet->counters.changes[change->action] += count;
        for (size_t k = 0; fleet->options.written && k < count; k++) {
            finding.fields[FIELD_RESOURCE] = resources[k]->id;
            fleet->options.written(fleet->options.context, &finding);
        }
    }
}

static const struct group *group_of(const struct resource *resource)
{
    return resource ? resource->group : NULL;
}

/* An instance launched since the last read has the old value, which only this process knows to be ours. */
static void look_for_late_heirs(const struct resource *resource, const struct step *step)
{
    struct group *group = resource->group;
    if (!group || !(group->policy.running & RUNNING_BIT(RESOURCE_INSTANCE)))
        return;
    for (size_t i = 0; i < step->change_count; i++)
        group->running_due |= step->changes[i]->old && step->changes[i]->old->launch;
}

static void on_written(void *context, void *result UNUSED, const struct error *error)
{
    struct batch *batch = context;
    struct resource **resources = batch->resources;
    size_t count = batch->ids.len;
    if (error) {
        recovery_after_failure(batch->target, resources, count, &batch->step, error);
        return;
    }

    for (size_t i = 0; i < count; i++) {
        if (!resources[i])
            continue;
        resource_note_write(resources[i], batch->target->fleet, &batch->step);
        tamper_note_repair(resources[i], &batch->step);
        recovery_after_success(resources[i], &batch->step);
        look_for_late_heirs(resources[i], &batch->step);
    }
    batch->target->fleet->counters.marker_writes += batch->step.has_marker ? count : 0;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && group_of(resources[end]) == group_of(resources[first]))
            end++;
        if (group_of(resources[first]))
            announce(batch, &resources[first], end - first);
    }
}

void batch_send(struct batch *batch, struct join *join)
{
    const struct step *step = &batch->step;
    const struct aws_operation *operation = step->deletes ? tag_api(batch->type)->remove : tag_api(batch->type)->set;
    batch->arguments = (struct tag_write){.resources = &batch->ids, .tags = step->tags, .tag_count = step->tag_count};
    join_add(join, aws_client_channel(batch->target->client, operation->service), operation, &batch->arguments,
             AWS_URGENT, on_written, batch);
}
