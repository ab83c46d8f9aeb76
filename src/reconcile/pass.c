#include "ekstagd/reconcile/pass.h"

#include "ekstagd/reconcile/batch.h"
#include "ekstagd/reconcile/review.h"
#include "ekstagd/reconcile/running.h"
#include "ekstagd/reconcile/survey.h"

#define GROUPS_PER_PASS 100
#define LINGER 0.5

/* Tags in place may be written against for this long after their read began. */
#define TAG_SHELF_LIFE 5.0

/* Reads that are slower than that must still leave time to write. */
#define SHORTEST_WRITING_TIME 2.5

struct asg_query {
    struct pass *pass;
    struct strvec names;
};

struct pass {
    struct target *target;
    struct group_list waiting, groups;
    double waiting_since;
    struct timer *linger_timer;

    bool under_way;
    size_t phase;
    struct join *join;
    double reads_began, reads_ended;
    VEC(struct asg_query *) asg_queries;
    struct running_read running;
    struct batch *batch;
};

enum next {
    NEXT_PHASE,
    SAME_PHASE,
    FIRST_PHASE,
};

static bool is_fresh(const struct pass *pass, double read_at)
{
    double now = target_now(pass->target);
    bool just_read = read_at >= pass->reads_began && now - pass->reads_ended <= SHORTEST_WRITING_TIME;
    return read_at > 0 && (now - read_at <= TAG_SHELF_LIFE || just_read);
}

/* An Auto Scaling group is not changed before its instances are read, and they not before it is: it can pause them. */
static bool group_is_fresh(const struct pass *pass, const struct group *group)
{
    const struct resource *resource;
    for (size_t i = 0; (resource = group_resource(group, i)); i++)
        if ((resource->type == RESOURCE_ASG && !is_fresh(pass, resource->read_at)) ||
            (resource->doubted_at > 0 && review_is_eligible(resource)))
            return false;
    return !group->policy.running || is_fresh(pass, group->running_read_at);
}

static bool has_work(const struct group *group)
{
    if (!group_is_confirmed(group) || !group_is_writable(group))
        return false;
    const struct resource *resource;
    for (size_t i = 0; (resource = group_resource(group, i)); i++)
        if (resource->has_work && review_is_eligible(resource))
            return true;
    return false;
}

static bool running_is_due(const struct group *group)
{
    return group->running_due && !setback_waits(&group->read_setback, target_now(group->target));
}

static enum next release_finished_groups(struct pass *pass)
{
    for (size_t i = 0; i < pass->groups.len;) {
        struct group *group = pass->groups.items[i];
        if (has_work(group) || (running_is_due(group) && pass->reads_began == 0)) {
            i++;
            continue;
        }
        pass_drop(group);
        group_advance(group);
    }
    pass->reads_began = pass->reads_ended = target_now(pass->target);
    return NEXT_PHASE;
}

static void on_asgs(void *context, void *result, const struct error *error)
{
    struct asg_query *query = context;
    struct target *target = query->pass->target;
    if (result)
        survey_absorb(target, result, &query->names, query->pass->reads_began);

    VEC_EACH (name, &query->names) {
        struct resource *asg = resources_find(&target->asgs, *name);
        if (!asg || !asg->group)
            continue;
        if (error)
            setback_note(&asg->group->read_setback, target->fleet, error, SETBACK_LONGEST_WAIT);
        else if (!asg->group->policy.running)
            setback_clear(&asg->group->read_setback);
        group_advance(asg->group);
    }
}

static void ask_for_asg(struct pass *pass, const char *name)
{
    if (pass->asg_queries.len == 0 ||
        pass->asg_queries.items[pass->asg_queries.len - 1]->names.len == ASG_NAMES_PER_CALL) {
        struct asg_query *query = NEW(struct asg_query);
        query->pass = pass;
        *VEC_PUSH(&pass->asg_queries) = query;
    }
    strvec_add(&pass->asg_queries.items[pass->asg_queries.len - 1]->names, name);
}

static bool any_is_stale(const struct pass *pass)
{
    VEC_EACH (group, &pass->groups)
        if (has_work(*group) && !group_is_fresh(pass, *group))
            return true;
    return false;
}

static bool any_asg_is_stale(const struct pass *pass)
{
    VEC_EACH (group, &pass->groups)
        if (has_work(*group))
            VEC_EACH (asg, &(*group)->asgs)
                if ((*asg)->doubted_at > 0 || !is_fresh(pass, (*asg)->read_at))
                    return true;
    return false;
}

/* If one must be read, the others that wait to be written cost nothing more. */
static enum next read_asgs(struct pass *pass)
{
    if (!any_asg_is_stale(pass))
        return NEXT_PHASE;
    VEC_EACH (group, &pass->groups)
        if (has_work(*group))
            VEC_EACH (asg, &(*group)->asgs)
                ask_for_asg(pass, (*asg)->id);
    VEC_EACH (query, &pass->asg_queries)
        join_add(pass->join, aws_client_channel(pass->target->client, SERVICE_AUTOSCALING),
                 &autoscaling_describe_groups, &(*query)->names, AWS_URGENT, on_asgs, *query);
    return NEXT_PHASE;
}

static enum next read_instances(struct pass *pass)
{
    bool stale = any_is_stale(pass);
    VEC_EACH (group, &pass->groups)
        (*group)->running_asked = running_is_due(*group) || (stale && has_work(*group)) ? (*group)->policy.running : 0;
    running_list_owners(&pass->running, pass->target, &pass->groups, pass->join);
    return NEXT_PHASE;
}

static enum next read_attachments(struct pass *pass)
{
    running_list_attachments(&pass->running, pass->join);
    return NEXT_PHASE;
}

static void forget_reads(struct pass *pass)
{
    VEC_EACH (query, &pass->asg_queries) {
        strvec_done(&(*query)->names);
        free(*query);
    }
    VEC_FREE(&pass->asg_queries);
    running_read_done(&pass->running);
}

static enum next review_groups(struct pass *pass)
{
    running_absorb(&pass->running, &pass->groups);
    forget_reads(pass);
    pass->reads_ended = target_now(pass->target);
    VEC_EACH (group, &pass->groups)
        if (group_is_confirmed(*group))
            review_group(*group);
    return NEXT_PHASE;
}

/* Plans afresh, and puts the resource's next step in the batch if it fits there. */
static void offer(struct pass *pass, struct resource *resource)
{
    CLEANUP(plan_done) struct plan plan = {0};
    struct step step;
    resource_plan(resource, &plan);
    if (!step_next(&plan, resource->limits, &step) ||
        (step.has_marker && resource_defer_marker(resource, pass->target->fleet, plan.marker))) {
        resource->has_work = false;
        return;
    }
    if (!pass->batch)
        pass->batch = batch_new(pass->target, resource, &step);
    batch_add(pass->batch, resource, &step);
}

static void fill_batch(struct pass *pass, const struct group_list *groups, enum resource_type type)
{
    VEC_EACH (group, groups) {
        struct resource *resource;
        for (size_t i = 0; (resource = group_resource(*group, i)); i++)
            if (resource->has_work && resource->type == type && review_is_eligible(resource) &&
                (!pass->batch || batch_may_take(pass->batch, resource)))
                offer(pass, resource);
    }
}

/*
 * One call each time. Instances go before their Auto Scaling group: once that has changed, a process that starts anew
 * could no longer tell which values they had inherited.
 */
static enum next write_next(struct pass *pass)
{
    static const enum resource_type order[] = {RESOURCE_INSTANCE, RESOURCE_VOLUME, RESOURCE_INTERFACE,
                                               RESOURCE_LAUNCH_TEMPLATE, RESOURCE_ASG};
    batch_free(TAKE(pass->batch));
    if (any_is_stale(pass))
        return FIRST_PHASE;

    struct group_list ready = {0};
    VEC_EACH (group, &pass->groups)
        if (has_work(*group))
            *VEC_PUSH(&ready) = *group;
    for (size_t i = 0; i < COUNT_OF(order) && !pass->batch; i++)
        fill_batch(pass, &ready, order[i]);
    VEC_FREE(&ready);

    if (!pass->batch)
        return FIRST_PHASE;
    batch_send(pass->batch, pass->join);
    return SAME_PHASE;
}

/* Each phase starts its calls in the join, and the next begins when that has drained. */
static enum next (*const phases[])(struct pass *pass) = {
    release_finished_groups, read_asgs, read_instances, read_attachments, review_groups, write_next,
};

static void run_phase(void *context)
{
    struct pass *pass = context;
    if (pass->phase == 0 && pass->groups.len == 0) {
        pass->under_way = false;
        target_dispatch_soon(pass->target);
        return;
    }
    enum next next = phases[pass->phase](pass);
    pass->phase = next == FIRST_PHASE ? 0 : pass->phase + (next == NEXT_PHASE);
    join_wait(pass->join);
}

void pass_begin(struct pass *pass, bool more_coming)
{
    if (pass->under_way || pass->waiting.len == 0)
        return;
    double linger = pass->waiting_since + LINGER - target_now(pass->target);
    if (more_coming && linger > 0 && pass->waiting.len < GROUPS_PER_PASS) {
        loop_timer_start(pass->linger_timer, linger);
        return;
    }

    while (pass->waiting.len > 0 && pass->groups.len < GROUPS_PER_PASS) {
        *VEC_PUSH(&pass->groups) = pass->waiting.items[0];
        VEC_REMOVE(&pass->waiting, 0);
    }
    pass->under_way = true;
    pass->reads_began = 0;
    join_wait(pass->join);
}

static void on_lingered(void *context)
{
    pass_begin(context, false);
}

struct pass *pass_new(struct target *target)
{
    struct pass *pass = NEW(struct pass);
    pass->target = target;
    pass->join = join_new(target->fleet->loop, run_phase, pass);
    pass->linger_timer = loop_timer_new(target->fleet->loop, on_lingered, pass);
    return pass;
}

void pass_free(struct pass *pass)
{
    join_free(pass->join);
    loop_timer_free(pass->linger_timer);
    batch_free(pass->batch);
    forget_reads(pass);
    VEC_FREE(&pass->waiting);
    VEC_FREE(&pass->groups);
    free(pass);
}

void pass_enqueue(struct pass *pass, struct group *group)
{
    if (pass->waiting.len == 0)
        pass->waiting_since = target_now(pass->target);
    *VEC_PUSH(&pass->waiting) = group;
    group->pass = pass;
    target_dispatch_soon(pass->target);
}

static bool take_out(struct group_list *list, const struct group *group)
{
    for (size_t i = 0; i < list->len; i++) {
        if (list->items[i] == group) {
            VEC_REMOVE(list, i);
            return true;
        }
    }
    return false;
}

void pass_drop(struct group *group)
{
    struct pass *pass = TAKE(group->pass);
    if (pass && !take_out(&pass->groups, group))
        take_out(&pass->waiting, group);
}

size_t pass_waiting(const struct pass *pass)
{
    return pass->waiting.len;
}
