#include "ekstagd/targets/target.h"

#include "ekstagd/reconcile/assign.h"
#include "ekstagd/reconcile/progress.h"
#include "ekstagd/reconcile/survey.h"
#include "ekstagd/reconcile/write/announcer.h"

#include <math.h>

/* Seconds between looks for an Auto Scaling group that is awaited, at most. */
#define WAIT_PERIOD 5.0

/* And between looks at a log that overwrites wait for. */
#define LOG_PERIOD 0.2

void target_findings(const struct target *target, finding_fn *visit, void *context)
{
    const struct inventory *inventory = &target->inventory;
    struct finding place = env_place(&target->env);
    finding_visit_error(visit, context, place, "list the clusters", clusters_failure(&inventory->clusters));
    finding_visit_error(visit, context, place, resource_kind(RESOURCE_ASG)->list_subject,
                        inventory_asgs(inventory)->error);
    finding_visit_error(visit, context, place, "read the tag policy", inventory->account_policy.poll.error);
    survey_findings(&target->fleet, visit, context);
    leftovers_findings(&target->leftovers, visit, context);
}

static void take_news(struct target *target)
{
    struct inventory *inventory = &target->inventory;
    unsigned listed = inventory_take_ended(inventory);
    bool asgs_listed = listed & RUNNING_BIT(RESOURCE_ASG);
    bool policy_was_read = inventory->account_policy.poll.ended > target->policy_seen_at;
    target->policy_seen_at = inventory->account_policy.poll.ended;
    if (inventory->clusters.changed || asgs_listed || policy_was_read || (listed && target->fleet.survey.len > 0)) {
        target_findings(target, conditions_visit, &target->conditions);
        conditions_close_round(&target->conditions, env_now(&target->env), target->env.options);
    }
    assign_take_news(&target->fleet, listed, !target->asgs_known);
    if (TAKE(inventory->clusters.changed) && inventory_is_dormant(inventory))
        target->success_pending = true;
    if (asgs_listed && !inventory_asgs(inventory)->error)
        target->asgs_known = target->success_pending = true;
}

static size_t *stage_count(struct target *target, const struct group *group)
{
    return &target->stages[group->progress.stage][group->progress.priority];
}

static void leave_stage(struct target *target, const struct group *group)
{
    *stage_count(target, group) -= group->progress.stage != STAGE_IDLE;
}

static void on_group_leaving(void *context, struct group *group)
{
    struct target *target = context;
    leave_stage(target, group);
    writer_drop(&target->writer, group);
    target->env.loss_state.changed |= group->losses.count > 0;
}

static size_t groups_at(const struct target *target, enum group_stage stage)
{
    return target->stages[stage][AWS_URGENT] + target->stages[stage][AWS_BULK];
}

static void advance_marked_groups(struct target *target)
{
    for (struct mark *mark; (mark = TAILQ_FIRST(&target->env.marks));) {
        struct group *group = mark->owner;
        if (!assign_check_group(&target->fleet, group))
            continue;
        leave_stage(target, group);
        progress_advance(group, env_unmark(&target->env, mark));
        *stage_count(target, group) += group->progress.stage != STAGE_IDLE;
        writer_update(&target->writer, group);
    }
}

static void send_reads(struct target *target)
{
    struct backlog backlog = writer_backlog(&target->writer);
    for (enum aws_priority priority = 0; priority < AWS_PRIORITY_COUNT; priority++)
        backlog.groups[priority] += target->stages[STAGE_READING][priority];
    inventory_send(&target->inventory, &backlog);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        spot_checks_send(&target->spot_checks[type]);
}

static bool every_cluster_is_listed(const struct clusters *clusters)
{
    VEC_EACH (cluster, clusters)
        if (poll_state(&(*cluster)->listing, 0) == POLL_WANTED)
            return false;
    return clusters_are_known(clusters) || clusters->listing.error;
}

static bool has_failure(const struct target *target)
{
    VEC_EACH (groups, &target->fleet) {
        if ((*groups)->conditions.len > 0)
            return true;
        VEC_EACH (group, *groups)
            if ((*group)->comparison.state == GROUP_FAILED)
                return true;
    }
    return target->conditions.len > 0;
}

/* Running resources are not waited for: where nodes keep coming, some always wait to be written. */
static void note_success(struct target *target)
{
    if (!target->success_pending || groups_at(target, STAGE_DESCRIBING) + groups_at(target, STAGE_READING) > 0 ||
        target->writer.parts_waiting[RESOURCE_ASG] > 0 || !every_cluster_is_listed(&target->inventory.clusters))
        return;
    target->success_pending = false;
    if (!has_failure(target))
        target->last_success = loop_wall(target->env.loop);
}

static bool has_news(const struct target *target)
{
    return target->fleet.asgs_stale || target->fleet.stale_types || !TAILQ_EMPTY(&target->env.marks);
}

static bool has_nothing_to_do(const struct target *target)
{
    return !has_news(target) && groups_at(target, STAGE_RETRYING) == 0 && inventory_is_idle(&target->inventory) &&
           writer_is_idle(&target->writer);
}

static void end_wait_period(void *context)
{
    struct target *target = context;
    loop_timer_free(TAKE(target->wait_timer));
    EACH_GROUP (group, &target->fleet)
        if (group_awaits_asg(*group))
            description_request((*group)->sources.description, AWS_URGENT);
    inventory_list_asgs(&target->inventory);
    env_changed(&target->env);
}

static bool waits_for_asgs(struct target *target)
{
    double left = target->common->began + target->env.options->mode.wait - env_now(&target->env);
    EACH_GROUP (group, &target->fleet) {
        if (!target->wait_timer && left > TIMER_SLACK && group_awaits_asg(*group)) {
            target->wait_timer = loop_timer_new(target->env.loop, end_wait_period, target);
            loop_timer_start(target->wait_timer, fmin(left, fmin(WAIT_PERIOD, target->env.config->interval)));
        }
    }
    return target->wait_timer != NULL;
}

/* A single pass has no next listing, so it looks once more for the groups and snapshots that had to wait. */
static void finish_single_pass(struct target *target)
{
    target->fleet.asgs_stale = true;
    take_news(target);
    VEC_EACH (groups, &target->fleet)
        cluster_groups_reread_nodes(&target->fleet, *groups);
    send_reads(target);
    if (has_nothing_to_do(target))
        loss_limit_advance(&target->loss_limit);

    /* After a failure, much may be in no group only because it was not listed. */
    if (has_nothing_to_do(target) && !has_failure(target))
        leftovers_seek(&target->leftovers, &target->fleet);
    target->finished = has_nothing_to_do(target) && !waits_for_asgs(target);
    if (target->finished)
        target->common->went_idle(target->common->context);
}

static void look_at_log(void *context)
{
    struct target *target = context;
    bool has_caught_up = log_catch_up(), waits = false;
    EACH_GROUP (group, &target->fleet)
        waits |= announcer_release(*group, has_caught_up);
    if (waits)
        loop_timer_start(target->log_timer, LOG_PERIOD);
    else
        loop_timer_free(TAKE(target->log_timer));
}

/* A single pass waits for its reader at each event, so what has not left by now never will. */
static void watch_log(struct target *target)
{
    if (!TAKE(target->env.awaits_log) || target->log_timer || target->env.options->once)
        return;
    target->log_timer = loop_timer_new(target->env.loop, look_at_log, target);
    loop_timer_start(target->log_timer, LOG_PERIOD);
}

static void dispatch(void *context)
{
    struct target *target = context;

    /* A description can move an Auto Scaling group, and so its instances. Nothing is written before they have moved. */
    do {
        take_news(target);
        advance_marked_groups(target);
        if (!target->env.options->once && !has_news(target))
            loss_limit_advance(&target->loss_limit);
    } while (has_news(target));
    assign_end_waits(&target->fleet);
    target->env.queued_at = 0;
    writer_advance(&target->writer);
    watch_log(target);
    send_reads(target);

    note_success(target);
    target->finished = false;
    if (target->env.options->once && has_nothing_to_do(target))
        finish_single_pass(target);
}

struct target *target_new(struct common *common, struct aws_client *client, const char *account, const char *region)
{
    struct target *target = NEW(struct target);
    target->common = common;
    target->env = (struct env){.loop = common->loop,
                               .client = client,
                               .config = common->config,
                               .options = &common->options,
                               .counts = &common->counts,
                               .account_policies = &common->account_policies,
                               .region = xstrdup(region),
                               .account = xstrdup(account),
                               .changed = loop_timer_new(common->loop, dispatch, target)};
    TAILQ_INIT(&target->env.marks);
    inventory_init(&target->inventory, &target->env);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        target->spot_checks[type] = (struct spot_checks){.inventory = &target->inventory, .type = type};
    target->fleet = (struct fleet){.inventory = &target->inventory, .leaving = on_group_leaving, .context = target};
    target->loss_limit.fleet = &target->fleet;
    target->writer.inventory = &target->inventory;
    return target;
}

void target_configure(struct target *target, struct scope *scope)
{
    target->env.config = target->common->config;
    target->finished = false;
    inventory_configure(&target->inventory, scope);
    assign_configure(&target->fleet);
    loss_limit_configure(&target->loss_limit);
    env_changed(&target->env);
}

void target_free(struct target *target)
{
    if (!target)
        return;
    fleet_done(&target->fleet);
    loss_limit_done(&target->loss_limit);
    loop_timer_free(target->wait_timer);
    loop_timer_free(target->log_timer);
    writer_done(&target->writer);
    leftovers_done(&target->leftovers);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        spot_checks_done(&target->spot_checks[type]);
    inventory_done(&target->inventory);
    conditions_done(&target->conditions);
    loop_timer_free(target->env.changed);
    free(target->env.account);
    free(target->env.region);
    free(target);
}

void target_retire(struct target *target)
{
    if (!target)
        return;
    while (target->fleet.len > 0)
        fleet_remove(&target->fleet, target->fleet.items[0]);
    conditions_end(&target->conditions);
    loss_limit_retire(&target->loss_limit);
    target_free(target);
}
