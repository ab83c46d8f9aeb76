#include "ekstagd/reconcile/census.h"

#include <sys/param.h>

/* A read that has failed this many times running is no longer waited for. */
#define LASTING_FAILURES 3

static enum census of_poll(const struct poll *poll, double since)
{
    if (!poll || (!poll->error && poll->read_at > 0 && poll->read_at >= since))
        return CENSUS_COMPLETE;
    return poll->failures >= LASTING_FAILURES || poll_is_resting(poll) ? CENSUS_WITH_GAPS : CENSUS_UNDER_WAY;
}

static enum census worse(enum census left, enum census right)
{
    return MAX(left, right);
}

static enum census of_searches(const struct subscriptions *subscriptions)
{
    enum census census = CENSUS_COMPLETE;
    VEC_EACH (subscription, subscriptions)
        if ((*subscription)->search->poll.read_at == 0)
            census = worse(census, of_poll(&(*subscription)->search->poll, 0));
    return census;
}

/* Nodes keep coming, so only the first of each type are waited for. They show which keys the type would lose. */
static bool awaits_first_children(const struct group *group)
{
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        const struct children *children = group->sources.inventory->children[type];
        if (children && !children->error && !children_are_idle(children) && group_tags_type(group, type) &&
            group_members(group, type)->len == 0 && group_members(group, resource_kind(type)->parent)->len > 0)
            return true;
    }
    return false;
}

static enum census of_sources(const struct sources *sources, double since, bool rereads)
{
    const struct poll *cluster = sources->cluster_tags.watcher.poll;
    if (rereads && cluster && !cluster->error && cluster->read_at < since)
        cluster_describe(sources->cluster);

    enum census census = CENSUS_COMPLETE;
    if (sources->description) {
        const struct poll *description = &sources->description->poll;
        if (rereads && !description->error && description->read_at < since)
            description_request(sources->description, AWS_ROUTINE);
        census = of_poll(description, since);
    }
    if (census != CENSUS_COMPLETE)
        return census;
    return worse(of_poll(cluster, since), of_poll(sources->template ? &sources->template->poll : NULL, 0));
}

static enum census of_group(const struct group *group, double since, bool rereads)
{
    enum census census = worse(of_sources(&group->sources, since, rereads), of_searches(&group->subscriptions));
    for (enum resource_type type = 0; group->watches && type < RESOURCE_TYPE_COUNT; type++)
        if (group->watches[type].survey && group->watches[type].survey->poll.read_at == 0)
            census = worse(census, of_poll(&group->watches[type].survey->poll, 0));
    bool is_compared = group->progress.learnt_at == 0 && !awaits_first_children(group);
    return census == CENSUS_COMPLETE && !is_compared ? CENSUS_UNDER_WAY : census;
}

static enum census of_roster(const struct roster *roster, double since, bool rereads)
{
    enum census census = of_searches(&roster->subscriptions);
    if (roster->cluster->listing.read_at == 0 && !cluster_is_missing(roster->cluster))
        census = worse(census, of_poll(&roster->cluster->listing, 0));
    for (size_t i = 0; i < roster->groups.len && (rereads || census != CENSUS_UNDER_WAY); i++)
        census = worse(census, of_group(roster->groups.items[i], since, rereads));
    return census;
}

enum census census_take(const struct rosters *rosters, double since, bool rereads)
{
    const struct inventory *inventory = rosters->inventory;

    /* This spares a look at every group after each reply of a first sync. */
    if (!rereads && !TAILQ_EMPTY(&inventory->nodegroups.queues[AWS_BULK].waiting))
        return CENSUS_UNDER_WAY;
    bool needs_asgs = inventory->asgs.listing.read_at == 0 && !inventory_is_dormant(inventory);
    enum census census = needs_asgs ? of_poll(&inventory->asgs.listing, 0) : CENSUS_COMPLETE;
    if (!clusters_are_known(&inventory->clusters))
        census = worse(census, of_poll(&inventory->clusters.listing, 0));
    for (size_t i = 0; i < rosters->len && (rereads || census != CENSUS_UNDER_WAY); i++)
        census = worse(census, of_roster(rosters->items[i], since, rereads));
    return census;
}
