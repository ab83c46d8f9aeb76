#include "ekstagd/reconcile/sources.h"

#include "ekstagd/reconcile/target.h"
#include "ekstagd/reconcile/template.h"
#include "ekstagd/reconcile/ties.h"

static void leave_queue(struct group *group)
{
    if (group->describe_queue)
        TAILQ_REMOVE(group->describe_queue, group, describe_link);
    group->describe_queue = NULL;
}

void sources_request_description(struct group *group, enum aws_priority priority)
{
    struct target *target = group->target;
    struct group_queue *queue = priority == AWS_URGENT ? &target->urgent_describes : &target->routine_describes;
    if (group->description.pager || group->describe_queue == queue ||
        group->describe_queue == &target->urgent_describes)
        return;

    leave_queue(group);
    group->describe_queue = queue;
    /* A group that waits to be repaired goes ahead of those that have never been read. */
    if (priority == AWS_URGENT && group->description.read_at > 0)
        TAILQ_INSERT_HEAD(queue, group, describe_link);
    else
        TAILQ_INSERT_TAIL(queue, group, describe_link);
    target_dispatch_soon(target);
}

static void on_described(void *context, void *result, const struct error *error)
{
    struct group *group = context;
    group->target->describes_in_flight--;
    reading_finish(&group->description, error, group->target->fleet->config->refresh);
    if (error && error->kind == ERROR_NOT_FOUND) {
        group_free(group);
        return;
    }

    /* Replacing what has not changed would fragment the heap, by megabytes in a large fleet. */
    if (result && !nodegroup_equal(&group->nodegroup, result)) {
        nodegroup_done(&group->nodegroup);
        group->nodegroup = TAKE(*(struct nodegroup *)result);
        group->desired_built = false;
    }
    if (result) {
        target_learn_account(group->target, group->nodegroup.account);
        ties_update_managed(group);
    }
    group_wake(group, group->description.began);
}

void sources_describe(struct group *group)
{
    bool urgent = group->describe_queue == &group->target->urgent_describes;
    leave_queue(group);
    group->target->describes_in_flight++;
    reading_start(&group->description, &eks_describe_nodegroup, &group->names, urgent ? AWS_URGENT : AWS_ROUTINE,
                  on_described, group);
}

static void on_description_due(void *context)
{
    sources_request_description(context, AWS_ROUTINE);
}

void sources_init(struct group *group)
{
    group->names = (struct eks_names){.cluster = group->cluster->name, .nodegroup = group->name};
    reading_init(&group->description, group->target, on_description_due, group);
}

void sources_done(struct group *group)
{
    leave_queue(group);
    if (group->description.pager)
        group->target->describes_in_flight--;
    reading_done(&group->description);
    template_attach(group, NULL);
    nodegroup_done(&group->nodegroup);
    hints_done(&group->hints);
    desired_done(&group->desired);
    desired_done(&group->running_desired);
}

bool sources_use_cluster(const struct group *group)
{
    /* A pool is paused on its cluster. */
    return group->policy.sources[SOURCE_CLUSTER_TAGS].enabled || group->kind == KIND_AUTO_MODE;
}

static const struct template_ref *template_in_use(const struct group *group)
{
    bool hints = group->policy.sources[SOURCE_HINTS].enabled;
    /* A node group that is being deleted may outlive its template. */
    if (group->kind == KIND_MANAGED)
        return hints && !group->nodegroup.deleting ? &group->nodegroup.template : NULL;
    if (group->asgs.len == 0 || group->asgs.items[0]->deleting)
        return NULL;
    return hints || policy_may_break_launches(&group->policy) ? &group->asgs.items[0]->template : NULL;
}

static bool build_desired(struct group *group)
{
    const struct template_facts *facts = group->template ? &group->template->facts : NULL;
    const struct desired_sources sources = {
        .nodegroup = &group->nodegroup,
        .cluster_tags = &group->cluster->tags,
        .hints = &group->hints.tags,
        .placeholders = {group->cluster->name, group->name, group->target->region, group->target->account},
        .metadata_tags = group->kind == KIND_SELF_MANAGED && facts && facts->metadata_tags,
    };
    desired_done(&group->desired);
    desired_done(&group->running_desired);
    hints_done(&group->hints);
    if (group->policy.sources[SOURCE_HINTS].enabled)
        hints_build(group->name, group->kind == KIND_MANAGED ? &group->nodegroup : NULL, facts, &group->hints);
    if (!desired_build(&group->policy, &group->protection, &sources, &group->desired))
        return false;
    if (group->policy.running)
        desired_for_running(&group->desired, group->kind != KIND_AUTO_MODE, &group->running_desired);
    return true;
}

static enum reading_state worse(enum reading_state left, enum reading_state right)
{
    return left > right ? left : right;
}

enum reading_state sources_gather(struct group *group, double since)
{
    enum reading_state state = READING_GOOD;
    if (group->kind == KIND_MANAGED && (state = reading_state(&group->description, since)) == READING_WANTED)
        sources_request_description(group, AWS_URGENT);
    if (state == READING_GOOD)
        template_attach(group, template_in_use(group));
    if (state == READING_GOOD && group->template)
        state = template_gather(group->template, since);
    if (state != READING_FAILED && sources_use_cluster(group))
        state = worse(state, cluster_gather(group->cluster, since));

    if (state == READING_GOOD && !group->desired_built && !(group->desired_built = build_desired(group)))
        state = READING_FAILED;
    if (state == READING_FAILED)
        group->desired_built = false;
    group->sources_failed = state == READING_FAILED;
    return state;
}

const struct error *sources_error(const struct group *group)
{
    static const struct error unknown_account = {.code = "UnknownAccount",
                                                 .message = "no reply has shown the account, which ${account} needs"};
    if (!group->sources_failed)
        return NULL;
    if (group->description.error)
        return group->description.error;
    if (group->template && group->template->reading.error)
        return group->template->reading.error;
    return sources_use_cluster(group) && group->cluster->description.error ? NULL : &unknown_account;
}
