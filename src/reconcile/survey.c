#include "ekstagd/reconcile/survey.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/ties.h"

static bool same_template(const struct template_ref *left, const struct template_ref *right)
{
    return str_eq(left->id, right->id) && str_eq(left->name, right->name) && str_eq(left->version, right->version);
}

static void absorb(struct target *target, struct asg *read, double began)
{
    if (read->tags_known && !resources_find(&target->asgs, read->name))
        return;
    struct resource *asg = resources_get(&target->asgs, RESOURCE_ASG, read->name);
    bool is_new = asg->read_at == 0;
    if (began < asg->read_at)
        return;
    target_learn_account(target, read->account);

    bool changed = !read->tags_known && resource_observe(asg, target->fleet, &read->tags, began);
    asg->read_at = began;
    changed |= asg->deleting != read->deleting || !same_template(&asg->template, &read->template);
    if (changed) {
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

/* A listing is held until its last page. Tags that are no news are let go, or it would hold a second copy of them all.
 */
static void drop_known_tags(void *context, void *result)
{
    const struct target *target = context;
    struct asg_list *list = result;
    for (size_t i = list->len; i-- > 0 && !list->items[i].thinned;) {
        struct asg *read = &list->items[i];
        const struct resource *asg = resources_find(&target->asgs, read->name);
        read->thinned = true;
        read->tags_known =
            asg && asg->recent_writes.len == 0 && asg->doubted_at == 0 && tagset_equal(&asg->tags, &read->tags);
        if (read->tags_known)
            tagset_done(&read->tags);
    }
}

void survey_start(void *context)
{
    struct target *target = context;
    reading_start(&target->asg_listing, &autoscaling_describe_groups, NULL, AWS_ROUTINE, on_listed, target);
    pager_thin_with(target->asg_listing.pager, drop_known_tags);
}
