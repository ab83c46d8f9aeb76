#include "ekstagd/reconcile/survey.h"

#include "ekstagd/reconcile/ties.h"

static bool same_details(const struct resource *asg, const struct asg *read)
{
    return asg->deleting == read->deleting && template_ref_equal(&asg->template, &read->template);
}

static void absorb(struct target *target, struct asg *read, double began)
{
    if (read->no_news && !resources_find(&target->asgs, read->name))
        return;
    struct resource *asg = resources_get(&target->asgs, RESOURCE_ASG, read->name);
    bool is_new = asg->read_at == 0;
    if (began < asg->read_at)
        return;
    target_learn_account(target, read->account);

    if (read->no_news) {
        asg->read_at = began;
    } else if (resource_observe(asg, target->fleet, &read->tags, began) || !same_details(asg, read)) {
        asg->deleting = read->deleting;
        asg->names_nodegroup = tagset_find(&asg->tags, ASG_NODEGROUP_KEY) != NULL;
        template_ref_done(&asg->template);
        asg->template = TAKE(read->template);
        if (asg->group)
            asg->group->settled = false;
        target->ties_stale |= !asg->group || asg->group->kind != KIND_MANAGED;
    }
    ties_follow_lead(target, asg, is_new);
}

struct sweep {
    const struct strvec *names;
    double began;
};

static bool release_if_gone(void *context, struct resource *asg)
{
    const struct sweep *sweep = context;
    if (asg->read_at >= sweep->began || (sweep->names && !strvec_contains(sweep->names, asg->id)))
        return false;
    ties_release(asg);
    return true;
}

void survey_absorb(struct target *target, struct asg_list *list, const struct strvec *names, double began)
{
    VEC_EACH (asg, list)
        absorb(target, asg, began);
    if (!names || list->len < names->len)
        resources_sweep(&target->asgs, release_if_gone, &(struct sweep){names, began});
    if (target->ties_stale)
        ties_update_all(target);
}

static void on_listed(void *context, void *result, const struct error *error)
{
    struct target *target = context;
    reading_finish(&target->asg_listing, error, target->fleet->config->interval);
    if (result) {
        target->ties_stale = target->success_pending = true;
        survey_absorb(target, result, NULL, target->asg_listing.read_at);
    }
    target_log_conditions(target);

    double now = target_now(target);
    VEC_EACH (cluster, &target->clusters)
        VEC_EACH (group, &(*cluster)->groups)
            if (!(*group)->settled || (*group)->awake)
                group_wake(*group, now);
}

/* A listing is held until its last page. What is no news is let go, or it would hold a second copy of the fleet. */
static void drop_what_is_known(void *context, void *result)
{
    const struct target *target = context;
    struct asg_list *list = result;
    for (size_t i = list->len; i-- > 0 && !list->items[i].thinned;) {
        struct asg *read = &list->items[i];
        const struct resource *asg = resources_find(&target->asgs, read->name);
        read->thinned = true;
        read->no_news = asg && asg->recent_writes.len == 0 && asg->doubted_at == 0 && same_details(asg, read) &&
                        tagset_equal(&asg->tags, &read->tags);
        if (read->no_news) {
            free(TAKE(read->account));
            tagset_done(&read->tags);
            template_ref_done(&read->template);
        }
    }
}

void survey_start(void *context)
{
    struct target *target = context;
    reading_start(&target->asg_listing, &autoscaling_describe_groups, NULL, AWS_ROUTINE, on_listed, target);
    pager_thin_with(target->asg_listing.pager, drop_what_is_known);
}
