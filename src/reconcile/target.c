#include "ekstagd/reconcile/target.h"

#include "ekstagd/reconcile/scope.h"
#include "ekstagd/reconcile/sources.h"
#include "ekstagd/reconcile/survey.h"
#include "ekstagd/reconcile/ties.h"

#define DESCRIBE_WINDOW 64

/* Reading runs no further ahead of writing than this many groups, so that sources are fresh when their turn comes. */
#define WRITE_BACKLOG 25

double target_now(const struct target *target)
{
    return loop_now(target->fleet->loop);
}

void target_learn_account(struct target *target, const char *account)
{
    if (!target->account)
        target->account = xstrdup(account);
}

struct finding target_place(const struct target *target)
{
    return (struct finding){.fields = {[FIELD_ACCOUNT] = target->account, [FIELD_REGION] = target->region}};
}

static void visit_failure(const struct target *target, const char *subject, const struct error *error,
                          finding_fn *visit, void *context)
{
    if (!error)
        return;
    struct finding finding = finding_of_error(target_place(target), subject, error);
    visit(context, &finding);
}

void target_findings(const struct target *target, finding_fn *visit, void *context)
{
    visit_failure(target, "list the clusters", target->cluster_listing.error, visit, context);
    visit_failure(target, "list the Auto Scaling groups", target->asg_listing.error, visit, context);
}

void target_log_conditions(struct target *target)
{
    target_findings(target, conditions_visit, &target->conditions);
    conditions_close_round(&target->conditions, target->fleet);
}

static void send_describes(struct target *target)
{
    while (target->describes_in_flight < DESCRIBE_WINDOW && pass_waiting(target->passes[LANE_ASG]) < WRITE_BACKLOG) {
        struct group *group = TAILQ_FIRST(&target->urgent_describes);
        /* Routine reads leave half the window free, so that a group that changes never waits behind them. */
        if (!group && target->describes_in_flight < DESCRIBE_WINDOW / 2)
            group = TAILQ_FIRST(&target->routine_describes);
        if (!group)
            return;
        sources_describe(group);
    }
}

static bool every_cluster_is_listed(const struct target *target)
{
    VEC_EACH (cluster, &target->clusters)
        if (reading_state(&(*cluster)->listing, 0) == READING_WANTED)
            return false;
    return scope_is_known(target) || target->cluster_listing.error;
}

static bool has_failure(const struct target *target)
{
    VEC_EACH (cluster, &target->clusters) {
        if ((*cluster)->conditions.len > 0)
            return true;
        VEC_EACH (group, &(*cluster)->groups)
            if ((*group)->state == GROUP_FAILED)
                return true;
    }
    return target->conditions.len > 0;
}

static void note_success(struct target *target)
{
    if (!target->success_pending || target->groups_awake > 0 || !every_cluster_is_listed(target))
        return;
    target->success_pending = false;
    if (!has_failure(target))
        target->last_success = loop_wall(target->fleet->loop);
}

bool target_is_idle(const struct target *target)
{
    return target->readings_in_flight == 0 && target->groups_awake == 0 && !target->ties_stale;
}

static void dispatch(void *context)
{
    struct target *target = context;
    bool once = target->fleet->options.once;

    /* A single pass has no next listing, so it looks once more for groups that had to wait for others to be read. */
    if (target->ties_stale || (once && target_is_idle(target)))
        ties_update_all(target);

    pass_begin(target->passes[LANE_ASG], false);
    send_describes(target);
    pass_begin(target->passes[LANE_RUNNING], target->readings_in_flight > 0);
    note_success(target);
    if (once && target_is_idle(target))
        fleet_check_finished(target->fleet);
}

void target_dispatch_soon(struct target *target)
{
    loop_timer_start(target->dispatch_timer, 0);
}

struct target *target_new(struct fleet *fleet, struct aws_client *client, const char *account, const char *region)
{
    struct target *target = NEW(struct target);
    target->fleet = fleet;
    target->client = client;
    target->account = xstrdup(account);
    target->region = xstrdup(region);
    target->dispatch_timer = loop_timer_new(fleet->loop, dispatch, target);
    TAILQ_INIT(&target->urgent_describes);
    TAILQ_INIT(&target->routine_describes);
    for (size_t i = 0; i < LANE_COUNT; i++)
        target->passes[i] = pass_new(target);
    reading_init(&target->cluster_listing, target, scope_list_clusters, target);
    reading_init(&target->asg_listing, target, survey_start, target);
    return target;
}

void target_configure(struct target *target, struct strvec *patterns)
{
    strvec_done(&target->patterns);
    target->patterns = TAKE(*patterns);
    target->ties_stale = true;
    survey_start(target);
    scope_configure(target);
}

void target_free(struct target *target)
{
    if (!target)
        return;
    while (target->clusters.len)
        cluster_free(target->clusters.items[target->clusters.len - 1]);
    for (size_t i = 0; i < LANE_COUNT; i++)
        pass_free(target->passes[i]);
    reading_done(&target->cluster_listing);
    reading_done(&target->asg_listing);
    loop_timer_free(target->dispatch_timer);

    resources_done(&target->asgs);
    VEC_FREE(&target->clusters);
    VEC_FREE(&target->templates);
    conditions_done(&target->conditions);
    strvec_done(&target->patterns);
    free(target->account);
    free(target->region);
    free(target);
}
