#include "ekstagd/reconcile/losses/losses.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/removal_cause.h"

char *losses_name(const struct cluster *cluster, const char *key)
{
    return xasprintf("%s/%s", cluster->name, key);
}

static bool is_held(const struct group *group, const char *key)
{
    const struct strvec *held = &group->env->loss_state.held;
    AUTO_FREE char *name = held->len > 0 ? losses_name(group->cluster, key) : NULL;
    return name && strvec_has_sorted(held, name);
}

bool losses_is_asked_for(const struct group *group, const char *key, bool was_hinted)
{
    const struct removal removal = {key, was_hinted, &group->policy, sources_nodegroup(&group->sources),
                                    &group->cluster->tags};
    return group->env->config->max_removals.form == LIMIT_AUTO && removal_is_asked_for(&removal);
}

/* The node group still has the value that is to go, so no change of its own brought the new one. */
static bool is_uncovered(const struct group *group, const struct change *change)
{
    const char *own = tagset_value(&sources_nodegroup(&group->sources)->tags, change->key);
    return change->new->source > SOURCE_TAGS &&str_eq(own, change->old->value);
}

/* To hold the loss of such a tag would keep the group from growing. */
static bool stops_launches(const struct group *group, const struct tag *tag)
{
    return tag->launch && tag_policy_stops_launches(group->sources.known.mapping.tag_policy, tag->key, tag->value);
}

static bool is_lost(const struct group *group, const struct resource *resource, const struct change *change)
{
    const struct tampering *tampering = tamper_find(&resource->tamperings, change->key);
    if (change->loss >= LOSS_REWRITE && tampering && (tampering->suspected || tampering->unrepaired))
        return false;
    if (change->loss == LOSS_NONE || stops_launches(group, change->old))
        return false;
    switch (change->loss) {
    case LOSS_REMOVAL:
        return !losses_is_asked_for(group, change->key, change->was_hinted);
    case LOSS_MAPPED:
        return !resource->losses.is_in_step;
    case LOSS_COPIED:
        return is_uncovered(group, change) && !losses_is_asked_for(group, change->key, change->was_hinted);
    case LOSS_FLAG:
        return group->policy.running != 0;
    default:
        return true;
    }
}

bool losses_count(const struct group *group, const struct resource *resource, const struct change *change)
{
    if (!is_lost(group, resource, change))
        return false;

    /* It only gets what the others have been allowed. */
    return !resource->losses.is_new || strvec_has_sorted(&group->losses.waiting, change->key) ||
           is_held(group, change->key);
}

static enum skip_reason wait_of(const struct group *group, const char *key)
{
    if (!group->env->loss_state.is_on || strvec_has_sorted(&group->losses.cleared, key))
        return SKIP_NONE;
    return is_held(group, key) ? SKIP_HELD : SKIP_UNCOUNTED;
}

enum skip_reason losses_wait(const struct group *group, const struct resource *resource, const struct change *change)
{
    return losses_count(group, resource, change) ? wait_of(group, change->key) : SKIP_NONE;
}

static unsigned digest_of(const struct sources *sources)
{
    const struct object_sources *objects = sources->objects;
    unsigned digest = TEXT_DIGEST_START ^ (objects ? objects->changes << OBJECT_KIND_COUNT | objects->unread : 0);
    VEC_EACH (tag, &sources->desired.tags)
        digest = text_digest(text_digest(digest, tag->key), tag->value);
    return digest;
}

bool losses_begin_round(struct group *group, double learnt_at)
{
    struct group_losses *losses = &group->losses;
    struct loss_state *loss_state = &group->env->loss_state;
    unsigned digest = group->sources.built ? digest_of(&group->sources) : losses->desired_digest;
    if (digest != losses->desired_digest && losses->desired_digest != 0 && losses->generation == loss_state->generation)
        losses->since = learnt_at;
    if (digest != losses->desired_digest || group->reconfigured) {
        strvec_done(&losses->cleared);
        loss_state->changed = true;
    }
    losses->desired_digest = digest;
    losses->generation = loss_state->generation;
    bool causes_changed = TAKE(group->cause_watcher.changed);
    return TAKE(losses->has_news) || causes_changed;
}

/* Only the cluster's tags can show that `cluster_tags: false` is why a key goes. */
static void read_cause(struct group *group)
{
    struct poll *description = &group->cluster->description;
    if (group->cause_watcher.poll || !group->policy.sources[SOURCE_CLUSTER_TAGS].said_off ||
        group->env->config->max_removals.form != LIMIT_AUTO)
        return;
    poll_watch(description, &group->cause_watcher, &group->mark);
    group->cause_watcher.is_optional = true;
    if (poll_state(description, 0) == POLL_WANTED)
        cluster_describe(group->cluster);
}

static void note_waiting(struct group *group, const struct change *change)
{
    if (wait_of(group, change->key) == SKIP_UNCOUNTED)
        group->env->loss_state.wants_count |= strvec_add_sorted(&group->losses.waiting, change->key);
    if (group->env->loss_state.is_on && change->loss == LOSS_REMOVAL)
        read_cause(group);
}

void losses_note(struct group *group, struct resource *resource, const struct plan *unheld)
{
    struct resource_losses *own = &resource->losses;
    struct loss_state *loss_state = &group->env->loss_state;
    bool is_first = own->generation != loss_state->generation;
    if (is_first)
        *own = (struct resource_losses){loss_state->generation,
                                        .is_new = own->generation == 0 && loss_state->has_baseline};

    bool has_loss = false, is_in_step = !sources_are_partial(&group->sources) && !unheld->is_partial;
    own->count = 0;
    VEC_EACH (change, &unheld->changes) {
        has_loss |= change->loss != LOSS_NONE;
        is_in_step &= change->loss != LOSS_MAPPED;
        if (group->comparison.paused || !losses_count(group, resource, change))
            continue;
        own->count++;
        note_waiting(group, change);
    }
    VEC_EACH (change, &unheld->skipped)
        is_in_step &= change->skipped != SKIP_WAITING;
    own->is_new &= has_loss;
    own->is_in_step |= is_in_step;
    loss_state->noted += is_first || group->reconfigured ? own->count : 0;
}

void losses_end_round(struct group *group, size_t count, bool differs)
{
    struct group_losses *losses = &group->losses;
    group->env->loss_state.changed |= count != losses->count;
    losses->count = count;
    if (count > 0)
        return;
    strvec_done(&losses->waiting);
    strvec_done(&losses->cleared);
    if (!differs)
        cluster_unwatch(group->cluster, &group->cause_watcher);
}
