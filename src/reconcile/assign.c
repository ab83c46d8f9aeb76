#include "ekstagd/reconcile/assign.h"

#include "ekstagd/reconcile/asg_members.h"
#include "ekstagd/reconcile/members.h"
#include "ekstagd/reconcile/survey.h"

#define ALL_BUT_ASGS (~RUNNING_BIT(RESOURCE_ASG))

static void take_nodegroups(struct fleet *fleet, struct cluster_groups *groups)
{
    const struct cluster *cluster = groups->cluster;
    for (size_t i = groups->len; i-- > 0;) {
        struct group *group = groups->items[i];
        bool is_unlisted = group->sources.description && group->born_at < cluster->listing.read_at &&
                           !strvec_has_sorted(&cluster->nodegroups, group->name);
        if (is_unlisted || !cluster->exists)
            fleet_remove_group(fleet, group);
    }
    VEC_EACH (name, &cluster->nodegroups)
        cluster_groups_discover(fleet, groups, KIND_MANAGED, *name, groups->cluster_exists ? AWS_URGENT : AWS_BULK);
    if (groups->cluster_exists != cluster->exists)
        cluster_groups_subscribe(fleet, groups);
    fleet->asgs_stale |= !groups->cluster_exists || !cluster->exists;
    groups->cluster_exists = cluster->exists;
}

static void take_cluster_news(struct fleet *fleet, bool pools_listed)
{
    struct clusters *clusters = &fleet->inventory->clusters;
    fleet->asgs_stale |= clusters->changed;
    fleet->stale_types |= TAKE(clusters->existing_changed) && clusters->has_doubts ? ALL_BUT_ASGS : 0;
    VEC_EACH (item, clusters) {
        struct cluster *cluster = *item;
        if (!cluster->changed && !cluster->gone && !pools_listed)
            continue;
        struct cluster_groups *groups = fleet_add(fleet, cluster);
        if (cluster->gone) {
            fleet_remove(fleet, groups);
            continue;
        }
        if (TAKE(cluster->relisted))
            take_nodegroups(fleet, groups);
        cluster_groups_log_conditions(groups);
        cluster->changed = false;
    }
    clusters_collect(clusters);
}

static void take_asg_news(struct fleet *fleet, bool relisted, bool first_listing)
{
    struct inventory *inventory = fleet->inventory;
    bool has_unassigned = false;
    VEC_EACH (item, &inventory->store.news) {
        struct resource *asg = *item;
        if (asg->type != RESOURCE_ASG)
            continue;
        has_unassigned |= !asg->group;
        fleet->asgs_stale |= !asg->group || !asg->group->sources.description;
        if (asg->seen.gone) {
            asg_members_release(fleet, asg);
        } else if (asg->group && asg->seen.changed) {
            asg->group->asg_changed = true;
            group_subscribe(asg->group);
            group_note_asg_change(asg->group);
            group_mark(asg->group);
        }
    }
    if (fleet->asgs_stale || relisted)
        asg_members_update_all(fleet, first_listing ? AWS_BULK : AWS_URGENT);
    if ((relisted || (has_unassigned && inventory->env->queued_at > 0)) && !first_listing &&
        !inventory->env->options->once)
        VEC_EACH (asg, &inventory->store.tables[RESOURCE_ASG])
            asg_members_follow_lead(fleet, *asg);
}

/* Waits that have no timer of their own, and hourly reminders, go by this clock. */
static void mark_unsettled_groups(struct fleet *fleet)
{
    VEC_EACH (groups, fleet)
        VEC_EACH (group, *groups)
            if (!(*group)->comparison.up_to_date)
                group_mark(*group);
}

/* A snapshot whose volume was not known has waited for a read. */
static void take_originals(struct fleet *fleet)
{
    struct inventory *inventory = fleet->inventory;
    const struct listing *volumes = listings_find(inventory->listings[RESOURCE_PERSISTENT_VOLUME], NULL, NULL);
    bool were_unread = fleet->originals_unread;
    fleet->originals_unread = volumes && volumes->poll.error;
    VEC_EACH (copy, &inventory->store.tables[RESOURCE_SNAPSHOT])
        if ((*copy)->role.namespace_state == NAMESPACE_UNREAD || were_unread != fleet->originals_unread)
            store_note(&inventory->store, *copy);
}

void assign_take_news(struct fleet *fleet, unsigned listed, bool first_listing)
{
    struct inventory *inventory = fleet->inventory;
    bool relisted = listed & RUNNING_BIT(RESOURCE_ASG);
    take_cluster_news(fleet, listed & types_of_kind(KIND_AUTO_MODE));
    survey_start(fleet);
    inventory_sweep(inventory);
    take_asg_news(fleet, relisted, first_listing);

    /* A template that names no pool waits for the pools to be known. */
    fleet->stale_types |= listed & RUNNING_BIT(RESOURCE_INSTANCE) ? RUNNING_BIT(RESOURCE_LAUNCH_TEMPLATE) : 0;

    if (listed & RUNNING_BIT(RESOURCE_PERSISTENT_VOLUME))
        take_originals(fleet);
    members_update(fleet);
    store_collect(&inventory->store);
    if (relisted)
        mark_unsettled_groups(fleet);
}

void assign_end_waits(struct fleet *fleet)
{
    VEC_EACH (groups, fleet) {
        double known_at = (*groups)->nodes_wanted_at > 0 ? cluster_groups_nodes_known_at(fleet, *groups) : 0;
        if (known_at <= (*groups)->nodes_known_at)
            continue;
        (*groups)->nodes_wanted_at = 0;
        (*groups)->nodes_known_at = known_at;
        take_originals(fleet);
    }
}

bool assign_check_group(struct fleet *fleet, struct group *group)
{
    if (!group->sources.description)
        return true;
    if (description_is_gone(group->sources.description)) {
        fleet_remove_group(fleet, group);
        return false;
    }
    asg_members_update_nodegroup(fleet, group);
    return true;
}

void assign_configure(struct fleet *fleet)
{
    VEC_EACH (groups, fleet) {
        VEC_EACH (group, *groups)
            group_configure(*group);
        cluster_groups_subscribe(fleet, *groups);
        (*groups)->cluster->changed = true;
    }
    fleet->asgs_stale = true;
    fleet->stale_types = ALL_BUT_ASGS;
}
