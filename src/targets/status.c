#include "ekstagd/targets/status.h"

#include "ekstagd/reconcile/findings.h"
#include "ekstagd/reconcile/planning.h"
#include "ekstagd/reconcile/reads.h"
#include "ekstagd/targets/connection.h"
#include "ekstagd/targets/discovery.h"

/* A comparison knows only of the resources that have been found, and of the values that have been decided. */
static enum group_state state_of(const struct cluster_groups *groups, const struct group *group)
{
    if (group->comparison.state != GROUP_SYNCED)
        return group->comparison.state;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (group->parts[type] && group->parts[type]->totals.waiting > 0)
            return GROUP_PENDING;
    return reads_are_outstanding(group, &groups->subscriptions) ? GROUP_PENDING : GROUP_SYNCED;
}

static void add_group(struct cluster_status *totals, const struct cluster_groups *groups, const struct group *group)
{
    const struct comparison *comparison = &group->comparison;
    enum group_state state = state_of(groups, group);
    totals->groups++;
    totals->pending += comparison->pending;
    totals->groups_idle += group->progress.stage == STAGE_IDLE && group->mark.since == 0;
    totals->states[state]++;
    totals->groups_awaiting_asg += group_awaits_asg(group);
    for (enum resource_type type = 0; !comparison->paused && type < RESOURCE_TYPE_COUNT; type++)
        totals->differing += group->parts[type] ? group->parts[type]->totals.differing : 0;
    bool has_notable_skip = false;
    for (enum skip_reason reason = 0; reason < SKIP_REASON_COUNT; reason++) {
        totals->skipped[reason] += comparison->skipped[reason];
        has_notable_skip |= comparison->skipped[reason] > 0 && skip_is_notable(reason);
    }
    totals->incomplete += has_notable_skip && state == GROUP_SYNCED;
    if (comparison->state != GROUP_PENDING && comparison->free_slots < totals->free_slots)
        totals->free_slots = comparison->free_slots;
    VEC_EACH (condition, &comparison->conditions) {
        if (condition->finding->type == FINDING_CONTESTED)
            totals->contested += condition->resources;
        else if (condition->finding->type == FINDING_PENDING)
            *(condition->finding->tampered ? &totals->tampered : &totals->unsynced) += condition->resources;
    }
}

static void add_failures(struct target_status *status, const struct conditions *conditions)
{
    VEC_EACH (condition, conditions)
        if (condition->finding->type == FINDING_FAILURE)
            *VEC_PUSH(&status->failures) = condition->finding;
}

void status_add_connection(struct status *status, const struct connection *connection)
{
    const struct target *target = connection->target;
    struct target_status *added = VEC_PUSH(&status->targets);
    *added = (struct target_status){.serial = connection->serial,
                                    .account = target && target->env.account ? target->env.account
                                                                             : connection->identity->account,
                                    .region = connection->region,
                                    .located = connection_is_located(connection),
                                    .at_work = target != NULL,
                                    .dormant = target && inventory_is_dormant(&target->inventory),
                                    .failing = (target ? target->conditions.len : connection->retry.conditions.len) > 0,
                                    .last_success = target ? target->last_success : 0,
                                    .requests = connection->client ? aws_client_stats(connection->client) : NULL};
    add_failures(added, &connection->retry.conditions);
    if (!target)
        return;
    added->held = target->loss_limit.held;
    added->token = target->loss_limit.token;
    added->advice = target->loss_limit.advice;
    added->many_at = target->loss_limit.many_at;
    add_failures(added, &target->conditions);
    VEC_EACH (groups, &target->fleet) {
        struct cluster_status *totals = VEC_PUSH(&added->clusters);
        *totals = (struct cluster_status){.name = (*groups)->cluster->name,
                                          .missing = cluster_is_missing((*groups)->cluster),
                                          .free_slots = TAG_LIMIT};
        add_failures(added, &(*groups)->conditions);
        VEC_EACH (group, *groups) {
            add_group(totals, *groups, *group);
            add_failures(added, &(*group)->comparison.conditions);
        }
        added->failing |= (*groups)->conditions.len > 0;
    }
}

void status_add_discovery(struct status *status, const struct discovery *discovery)
{
    bool failing = discovery->retry.conditions.len > 0;
    *VEC_PUSH(&status->targets) =
        (struct target_status){.serial = discovery->serial,
                               .located = discovery->listed_at > 0 && !failing,
                               .failing = failing,
                               .last_success = discovery->listed_at,
                               .requests = discovery->client ? aws_client_stats(discovery->client) : NULL};
    add_failures(&status->targets.items[status->targets.len - 1], &discovery->retry.conditions);
    VEC_EACH (account, &discovery->accounts) {
        if ((*account)->retry.conditions.len == 0)
            continue;
        struct target_status *added = VEC_PUSH(&status->targets);
        *added = (struct target_status){
            .serial = (*account)->serial, .account = (*account)->identity->account, .failing = true};
        add_failures(added, &(*account)->retry.conditions);
    }
}

void status_done(struct status *status)
{
    VEC_EACH (target, &status->targets) {
        VEC_FREE(&target->clusters);
        VEC_FREE(&target->failures);
    }
    VEC_FREE(&status->targets);
}

static void add_resource(struct group_view *view, const struct group *group, const struct resource *resource)
{
    struct resource_view *added = VEC_PUSH(&view->resources);
    *added = (struct resource_view){.type = resource->type,
                                    .id = resource->id,
                                    .tags = &resource->tags,
                                    .origin = resource->origin,
                                    .deleting = resource->seen.deleting};
    if (planning_is_possible(group, resource)) {
        added->desired = planning_desired(group, resource);
        planning_make(group, resource, &added->plan);
    }
}

static const struct userdata *userdata_of(const struct sources *sources)
{
    static const struct userdata none;
    if (!sources->built || sources->template_unread)
        return NULL;
    return sources->template ? &sources->template->facts.userdata : &none;
}

static void visit_group(const struct group *group, group_view_fn *visit, void *context)
{
    static const struct resource blank = {.type = RESOURCE_ASG, .origin.is_asg = true};
    const struct sources *sources = &group->sources;
    struct group_view view = {.place = group_place(group, NULL),
                              .kind = group->kind,
                              .name = group->name,
                              .cluster = group->cluster->name,
                              .owner = group->env->config->owner,
                              .policy = &group->policy,
                              .protection = &group->protection,
                              .paused = group_is_paused(group),
                              .deleting = group_is_deleting(group),
                              .awaits_asg = group_awaits_asg(group),
                              .sources_read = sources->built,
                              .sources_partial = sources_are_partial(sources),
                              .nodegroup = sources->description ? sources_nodegroup(sources) : NULL,
                              .cluster_tags = &group->cluster->tags,
                              .tag_policy = sources->built ? sources->known.mapping.tag_policy : NULL,
                              .userdata = userdata_of(sources),
                              .template_tags =
                                  sources->template ? &sources->template->facts.tags[RESOURCE_INSTANCE] : NULL,
                              .hints = &sources->hints,
                              .types_unread = sources->instance_types_unread};
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (group_tags_type(group, type))
            VEC_EACH (member, group_members(group, type))
                add_resource(&view, group, *member);
    if (view.resources.len == 0)
        add_resource(&view, group, &blank);

    visit(context, &view);
    VEC_EACH (resource, &view.resources)
        plan_done(&resource->plan);
    VEC_FREE(&view.resources);
}

void status_visit_groups(const struct connection *connection, group_view_fn *visit, void *context)
{
    if (connection->target)
        VEC_EACH (groups, &connection->target->fleet)
            VEC_EACH (group, *groups)
                visit_group(*group, visit, context);
}

void status_visit_findings(const struct connection *connection, finding_fn *visit, void *context)
{
    retry_findings(&connection->retry, visit, context);
    if (!connection->target)
        return;
    target_findings(connection->target, visit, context);
    VEC_EACH (groups, &connection->target->fleet) {
        cluster_groups_findings(*groups, visit, context);
        VEC_EACH (group, *groups)
            findings_of_all(&(struct finding_sink){visit, context}, *group);
    }
}
