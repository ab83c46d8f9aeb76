#include "ekstagd/reconcile/assign.h"

#include "ekstagd/reconcile/members.h"
#include "ekstagd/reconcile/ties.h"

static void take_nodegroups(struct rosters *rosters, struct roster *roster)
{
    const struct cluster *cluster = roster->cluster;
    for (size_t i = roster->groups.len; i-- > 0;) {
        struct group *group = roster->groups.items[i];
        bool is_unlisted = group->sources.description && group->born_at < cluster->listing.read_at &&
                           !strvec_has_sorted(&cluster->nodegroups, group->name);
        if (is_unlisted || !cluster->exists)
            rosters_remove_group(rosters, group);
    }
    VEC_EACH (name, &cluster->nodegroups)
        roster_discover(rosters, roster, KIND_MANAGED, *name, roster->cluster_exists ? AWS_URGENT : AWS_BULK);
    if (roster->cluster_exists != cluster->exists)
        roster_subscribe(rosters, roster);
    rosters->ties_stale |= !roster->cluster_exists || !cluster->exists;
    roster->cluster_exists = cluster->exists;
}

static bool take_search_news(struct rosters *rosters)
{
    bool any = false;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        any |= rosters->inventory->searches[type] && TAKE(rosters->inventory->searches[type]->errors_changed);
    return any;
}

static void take_cluster_news(struct rosters *rosters)
{
    struct clusters *clusters = &rosters->inventory->clusters;
    bool searches_changed = take_search_news(rosters);
    rosters->ties_stale |= clusters->changed;
    VEC_EACH (item, clusters) {
        struct cluster *cluster = *item;
        if (!cluster->changed && !cluster->gone && !searches_changed)
            continue;
        struct roster *roster = rosters_add(rosters, cluster);
        if (cluster->gone) {
            rosters_remove(rosters, roster);
            continue;
        }
        if (TAKE(cluster->relisted))
            take_nodegroups(rosters, roster);
        roster_log_conditions(roster);
        cluster->changed = false;
    }
    clusters_collect(clusters);
}

static void take_asg_news(struct rosters *rosters, bool first_listing)
{
    struct inventory *inventory = rosters->inventory;
    bool has_untied = false;
    VEC_EACH (item, &inventory->store.news) {
        struct resource *asg = *item;
        if (asg->type != RESOURCE_ASG)
            continue;
        has_untied |= !asg->group;
        rosters->ties_stale |= !asg->group || !asg->group->sources.description;
        if (asg->listing.gone) {
            ties_release(rosters, asg);
        } else if (asg->group && asg->listing.changed) {
            asg->group->asg_changed = true;
            group_subscribe(asg->group);
            group_mark(asg->group);
        }
    }
    if (rosters->ties_stale || inventory->asgs.relisted)
        ties_update_all(rosters, first_listing ? AWS_BULK : AWS_URGENT);
    if ((inventory->asgs.relisted || (has_untied && inventory->env->queued_at > 0)) && !first_listing &&
        !inventory->env->options->once)
        VEC_EACH (asg, &inventory->store.tables[RESOURCE_ASG])
            ties_follow_lead(rosters, *asg);
}

/* Waits that have no timer of their own, and hourly reminders, go by this clock. */
static void mark_unsettled_groups(struct rosters *rosters)
{
    VEC_EACH (roster, rosters)
        VEC_EACH (group, &(*roster)->groups)
            if (!(*group)->comparison.up_to_date)
                group_mark(*group);
}

void assign_take_news(struct rosters *rosters, bool first_listing)
{
    struct inventory *inventory = rosters->inventory;
    take_cluster_news(rosters);
    take_asg_news(rosters, first_listing);
    inventory_sweep(inventory);
    members_update(rosters);
    store_collect(&inventory->store);
    if (inventory->asgs.relisted)
        mark_unsettled_groups(rosters);
}

bool assign_check_group(struct rosters *rosters, struct group *group)
{
    if (!group->sources.description)
        return true;
    if (description_is_gone(group->sources.description)) {
        rosters_remove_group(rosters, group);
        return false;
    }
    ties_update_nodegroup(rosters, group);
    return true;
}

void assign_configure(struct rosters *rosters)
{
    VEC_EACH (roster, rosters) {
        VEC_EACH (group, &(*roster)->groups)
            group_configure(*group);
        roster_subscribe(rosters, *roster);
        (*roster)->cluster->changed = true;
    }
    rosters->ties_stale = rosters->members_stale = true;
}
