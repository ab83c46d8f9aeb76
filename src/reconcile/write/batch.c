#include "ekstagd/reconcile/write/batch.h"

#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/aws/tagging.h"
#include "ekstagd/reconcile/launch_trial.h"

/* A change with storage for what it points at: the caches may be replaced while the call is in flight. */
struct kept_change {
    struct change change;
    struct tag old;
    struct desired_tag new;
};

/* A run of ids of one group. It is kept too, since a reload or a stop may take the group away meanwhile. */
struct share {
    struct finding *place;
    size_t first, count;
};

struct batch {
    struct env *env;
    enum resource_type type;
    unsigned *last_batch_id;
    struct step step;
    struct kept_change *changes;
    struct strvec strings;

    struct strvec ids;
    VEC(struct share) shares;
    struct resource *resources[MOST_IDS_PER_WRITE]; /* one for each id; NULL once it is gone */
    struct tag_write arguments;
    struct pager *pager;
    double sent_at;
};

static const char *keep(struct batch *batch, const char *text)
{
    strvec_add(&batch->strings, text);
    return batch->strings.items[batch->strings.len - 1];
}

static const struct change *keep_change(struct batch *batch, const struct change *change, struct kept_change *kept)
{
    kept->change =
        (struct change){.action = change->action, .key = keep(batch, change->key), .was_owned = change->was_owned};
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

struct batch *batch_new(struct env *env, enum resource_type type, const struct step *step, unsigned *last_batch_id)
{
    struct batch *batch = NEW(struct batch);
    batch->env = env;
    batch->type = type;
    batch->last_batch_id = last_batch_id;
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

/* The resources of one group share each event; a command still gets every one. */
static void report_share(const struct batch *batch, const struct share *share, enum certainty certainty)
{
    const struct reconciler_options *options = batch->env->options;
    finding_fn *tell = certainty == CHANGE_CONFIRMED ? options->written : options->unconfirmed;
    const char *const *ids = (const char *const *)&batch->ids.items[share->first];
    for (size_t i = 0; i < batch->step.change_count; i++) {
        const struct change *change = batch->step.changes[i];
        struct finding finding = finding_of_change(*share->place, FINDING_WRITTEN, change);
        finding.time = loop_wall(batch->env->loop);
        finding.certainty = certainty;
        finding_log_change(&finding, batch->env->config->owner, ids, share->count);
        if (certainty == CHANGE_CONFIRMED)
            batch->env->counts->changes[change->action] += share->count;
        for (size_t k = 0; tell && k < share->count; k++) {
            finding.fields[FIELD_RESOURCE] = ids[k];
            tell(options->context, &finding);
        }
    }
}

static void report(const struct batch *batch, enum certainty certainty)
{
    VEC_EACH (share, &batch->shares)
        report_share(batch, share, certainty);
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    if (batch->pager) {
        report(batch, CHANGE_UNCONFIRMED);
        batch->env->counts->in_flight--;
    }
    pager_cancel(batch->pager);
    VEC_EACH (share, &batch->shares)
        free(share->place);
    VEC_FREE(&batch->shares);
    for (size_t i = 0; i < batch->ids.len; i++)
        if (batch->resources[i])
            batch->resources[i]->slot = NULL;
    strvec_done(&batch->ids);
    strvec_done(&batch->strings);
    free(batch->changes);
    free(batch);
}

void batch_add(struct batch *batch, struct resource *resource, const struct step *step)
{
    if (!step_equal(&batch->step, step))
        return;
    if (batch->ids.len == 0 || !group_place_is_shared(batch->resources[batch->ids.len - 1], resource)) {
        struct finding place = group_place(resource->group, resource);
        *VEC_PUSH(&batch->shares) = (struct share){finding_copy(&place), batch->ids.len, 0};
    }
    batch->shares.items[batch->shares.len - 1].count++;
    resource->slot = &batch->resources[batch->ids.len];
    *resource->slot = resource;
    strvec_add(&batch->ids, resource->id);

    /* An announcement is good for one call. */
    if (!step->deletes && !resource->announcement.is_awaited)
        free(TAKE(resource->announcement.overwrites));
}

/* Whether new instances have been getting a tag or a marker that this step takes back. Ask before it is noted. */
static bool outdates_launches(const struct step *step, const struct resource *resource)
{
    const struct tag *marker = step->has_marker ? tagset_find(&resource->tags, step->tags[0].key) : NULL;
    for (size_t i = 0; i < step->change_count; i++)
        if (step->changes[i]->old && step->changes[i]->old->launch)
            return true;
    return marker && marker->launch && !step->tags[0].launch;
}

static void note_success(const struct batch *batch, struct resource *const *resources, size_t count)
{
    const struct step *step = &batch->step;
    const struct timing timing = env_timing(batch->env);
    CLEANUP(past_write_release) struct past_write *write = past_write_new(step, false, timing.now);
    double queued_at = 0;
    for (size_t i = 0; i < count; i++) {
        struct group *group = resources[i]->group;
        queued_at = earliest(queued_at, TAKE(resources[i]->work.queued_at));
        if (group && outdates_launches(step, resources[i]))
            group_relist_instances(group);
        resource_note_write(resources[i], batch->env->config->owner, step, write);
        write_errors_note_success(resources[i], group ? &group->parts[batch->type]->history : NULL, step);
        if (timing.now - batch->sent_at > LONGEST_READ_LAG)
            write_errors_note_slow_success(resources[i], &timing);
    }
    if (queued_at > 0)
        delays_add(&batch->env->counts->delays, env_now(batch->env) - queued_at);
    batch->env->counts->markers += step->has_marker ? batch->ids.len : 0;
    report(batch, CHANGE_CONFIRMED);
    for (size_t i = 0; i < count; i++) {
        struct group *group = resources[i]->group;
        if (!group || (i > 0 && resources[i - 1]->group == group))
            continue;
        if (batch->type == RESOURCE_INSTANCE)
            launch_trial_note_write(group, step);
        else if (batch->type == RESOURCE_ASG)
            group_note_asg_change(group);
    }
}

static void note_failure(const struct batch *batch, struct resource *const *resources, size_t count,
                         const struct error *error)
{
    struct group *group = resources[0]->group;
    for (size_t i = 1; i < count; i++)
        group = resources[i]->group == group ? group : NULL;
    struct part *part = group ? group->parts[batch->type] : NULL;
    const struct timing timing = env_timing(batch->env);
    CLEANUP(failure_release) struct failure *failure = failure_new(error, loop_random(batch->env->loop));
    write_errors_note_failure(&(struct failed_write){.step = &batch->step,
                                                     .failure = failure,
                                                     .resources = resources,
                                                     .count = count,
                                                     .count_sent = batch->ids.len,
                                                     .last_batch_id = batch->last_batch_id,
                                                     .history = part ? &part->history : NULL,
                                                     .peers = part ? &part->members : NULL},
                              &timing);

    /* The other parts of a call that was split may have been given up. */
    if (part && write_was_turned_away(error))
        part->all_unsettled = true;
}

static bool may_have_changed(const struct batch *batch, const struct error *error)
{
    return error->kind == ERROR_TRANSIENT ||
           (error->kind == ERROR_REFUSED && resource_kind(batch->type)->applies_in_part &&
            batch->step.change_count > 1);
}

static void on_written(void *context, void *result UNUSED, const struct error *error)
{
    struct batch *batch = context;
    struct resource *resources[MOST_IDS_PER_WRITE];
    size_t count = 0;
    batch->pager = NULL;
    batch->env->counts->in_flight--;
    for (size_t i = 0; i < batch->ids.len; i++) {
        struct resource *resource = TAKE(batch->resources[i]);
        if (!resource)
            continue;
        resource->slot = NULL;
        resources[count++] = resource;
        group_note_change(resource);
    }
    if (error && may_have_changed(batch, error))
        report(batch, CHANGE_UNCONFIRMED);
    if (!error)
        note_success(batch, resources, count);
    else if (count > 0)
        note_failure(batch, resources, count, error);
    env_changed(batch->env);
}

void batch_send(struct batch *batch, struct channel *channel, struct ticket *turn)
{
    const struct step *step = &batch->step;
    const struct tag_api *api = tag_api(batch->type);
    batch->arguments = (struct tag_write){.resources = &batch->ids, .tags = step->tags, .tag_count = step->tag_count};
    batch->env->counts->in_flight++;
    batch->sent_at = env_now(batch->env);
    batch->pager = pager_start_in_turn(channel, step->deletes ? api->remove : api->set, &batch->arguments, turn,
                                       on_written, batch);
}

bool batch_is_in_flight(const struct batch *batch)
{
    return batch->pager != NULL;
}
