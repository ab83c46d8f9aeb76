#include "ekstagd/inventory/inventory.h"

#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/membership.h"

#include <math.h>

#define EACH_LISTINGS(name, inventory)                                                                                 \
    for (unsigned type_ = RESOURCE_TYPE_COUNT; type_-- > 0;)                                                           \
        for (struct listings * (name) = (inventory)->listings[type_]; name; (name) = NULL)

static bool names_cluster_in_scope(const struct inventory *inventory, const struct tagset *tags)
{
    VEC_EACH (tag, tags) {
        bool is_eks_own = str_eq(tag->key, JOINED_CLUSTER_KEY) || str_eq(tag->key, ASG_CLUSTER_KEY);
        const char *name = is_eks_own ? tag->value : tag_cluster(tag);
        if (name && scope_has(&inventory->clusters.scope, name))
            return true;
    }
    return false;
}

static bool has_copies(const struct store *store, enum resource_type type, const char *id)
{
    for (enum resource_type copy = type + 1; copy < RESOURCE_TYPE_COUNT; copy++)
        if (resource_kind(copy)->is_copy && resource_kind(copy)->parent == type)
            return store_children(store, copy, id).len > 0;
    return false;
}

/* A region may hold thousands that are other people's. */
static bool may_be_in_scope(const struct inventory *inventory, enum resource_type type, const struct listed *listed)
{
    const struct resource_kind *kind = resource_kind(type);
    if (names_cluster_in_scope(inventory, &listed->tags) || (kind->is_attachable && listed->parent_id))
        return true;
    const struct resource *known = store_find(&inventory->store, type, listed->id);
    if (kind->found != FOUND_IN_REGION)
        return kind->found == FOUND_BY_NAME && known && known->group;
    const struct resource *original =
        kind->is_copy ? store_find(&inventory->store, kind->parent, listed->parent_id) : NULL;

    /* An original gives its copies their namespace, whoever's it is. */
    if ((original && original->role.in_scope) || has_copies(&inventory->store, type, listed->id))
        return true;

    /* `report` and `purge` say what is there and out of their reach. */
    return membership_may_be_stray(&listed->tags, inventory->env->config->owner);
}

bool inventory_keeps(const struct inventory *inventory, enum resource_type type, const struct listed *listed)
{
    const struct listings *listings = inventory->listings[type];
    const struct resource_kind *kind = resource_kind(type);
    if (!listings)
        return false;
    if (listed->ends_with_node)
        return has_copies(&inventory->store, type, listed->id);
    if (kind->found == FOUND_BY_PARENT)
        return store_node_with(&inventory->store, listed->parent_id, listed->id);
    AUTO_FREE char *cluster = kind->after_cluster ? membership_cluster_in_id(type, listed->id) : NULL;
    const char *asg = tagset_value(&listed->tags, ASG_NAME_KEY);
    if (listings_find(listings, NULL, cluster ? cluster : listed->id) ||
        (asg && listings_find(listings, ASG_NAME_FILTER, asg)))
        return true;
    bool is_listed = listings_find(listings, NULL, NULL);
    for (size_t i = 0; !is_listed && i < listed->tags.len; i++)
        is_listed = listings_find(listings, TAG_KEY_FILTER, listed->tags.items[i].key);
    return is_listed &&
           (may_be_in_scope(inventory, type, listed) || str_eq(listed->id, inventory->env->options->mode.wanted));
}

static bool keeps(void *context, enum resource_type type, const struct listed *listed)
{
    return inventory_keeps(context, type, listed);
}

static void on_timer(void *context)
{
    env_changed(context);
}

void inventory_init(struct inventory *inventory, struct env *env)
{
    *inventory = (struct inventory){.env = env,
                                    .templates.env = env,
                                    .instance_types.env = env,
                                    .store = {env, keeps, inventory},
                                    .next_send = INFINITY,
                                    .timer = loop_timer_new(env->loop, on_timer, env)};
    clusters_init(&inventory->clusters, env);
    nodegroups_init(&inventory->nodegroups, env);
    account_policy_init(&inventory->account_policy, env);
}

void inventory_done(struct inventory *inventory)
{
    subscriptions_close(&inventory->own);
    EACH_LISTINGS (listings, inventory) {
        listings_done(listings);
        free(listings);
    }
    if (inventory->hosts)
        hosts_done(inventory->hosts);
    free(inventory->hosts);
    store_done(&inventory->store);
    former_parents_done(&inventory->former_volumes);
    instance_types_done(&inventory->instance_types);
    templates_done(&inventory->templates);
    account_policy_done(&inventory->account_policy);
    clusters_done(&inventory->clusters);
    loop_timer_free(inventory->timer);
}

struct listings *inventory_listings(struct inventory *inventory, enum resource_type type)
{
    if (!inventory->listings[type]) {
        inventory->listings[type] = NEW(struct listings);
        *inventory->listings[type] = (struct listings){.store = &inventory->store, .type = type};
    }
    return inventory->listings[type];
}

struct hosts *inventory_hosts(struct inventory *inventory)
{
    if (!inventory->hosts)
        hosts_init(inventory->hosts = NEW(struct hosts), &inventory->store, &inventory->clusters);
    return inventory->hosts;
}

const struct poll *inventory_asgs(const struct inventory *inventory)
{
    static const struct poll never;
    return inventory->own.len > 0 ? &inventory->own.items[0]->listing->poll : &never;
}

static void on_asgs_due(void *context)
{
    if (!inventory_asgs(context)->in_flight)
        inventory_list_asgs(context);
}

/* It is how every repair is found, and it asks for one page at a time, so it can crowd out nothing. */
void inventory_list_asgs(struct inventory *inventory)
{
    struct listings *asgs = inventory_listings(inventory, RESOURCE_ASG);
    if (inventory->own.len == 0)
        poll_call_when_due(&subscriptions_add(&inventory->own, asgs, NULL, NULL, NULL)->listing->poll, on_asgs_due,
                           inventory);
    listings_want(asgs, inventory->own.items[0]->listing, AWS_URGENT);
}

bool inventory_is_dormant(const struct inventory *inventory)
{
    return inventory->env->rest > 0 && inventory->clusters.len == 0 && inventory->own.len == 0;
}

void inventory_widen(struct inventory *inventory, unsigned types)
{
    EACH_LISTINGS (listings, inventory) {
        VEC_EACH (listing, listings) {
            if (!(types & RUNNING_BIT(listings->type)) ||
                ((*listing)->value && !str_eq((*listing)->filter, TAG_KEY_FILTER)))
                continue;
            listings_want(listings, *listing, AWS_ROUTINE);
            (*listing)->poll.read_at = 0;
        }
    }
}

static bool name_the_same_clusters(const struct scope *left, const struct scope *right)
{
    bool same = left->len == right->len;
    for (size_t i = 0; same && i < left->len; i++)
        same = strvec_equal(&left->items[i]->clusters, &right->items[i]->clusters);
    return same;
}

void inventory_configure(struct inventory *inventory, struct scope *scope)
{
    inventory->env->rest = scope_discovery_period(scope);
    polls_follow_reload(inventory->env);
    EACH_LISTINGS (listings, inventory)
        listings->quiet_until = 0;
    bool has_new_scope = !name_the_same_clusters(scope, &inventory->clusters.scope);
    if (has_new_scope)
        inventory_widen(inventory, ~RUNNING_BIT(RESOURCE_ASG));
    if (!inventory_is_dormant(inventory) && (has_new_scope || inventory_asgs(inventory)->error))
        inventory_list_asgs(inventory);
    clusters_configure(&inventory->clusters, scope);
}

void inventory_want_children(struct inventory *inventory, struct resource *parent, unsigned running, bool now)
{
    parent->seen.children_wanted &= running;
    parent->seen.children_unread &= running;
    parent->seen.children_known &= running;
    for (enum resource_type type = parent->type + 1; now && type < RESOURCE_TYPE_COUNT; type++) {
        const struct resource_kind *kind = resource_kind(type);
        if ((running & RUNNING_BIT(type)) && kind->found == FOUND_BY_PARENT && kind->parent == parent->type)
            listings_want_children(inventory_listings(inventory, type), parent);
    }
}

bool inventory_looks_for(const struct inventory *inventory, enum resource_type type)
{
    const struct resource_kind *kind = resource_kind(type);
    return inventory->listings[type] && inventory->listings[type]->len > 0 && !kind->after_cluster &&
           (kind->found != FOUND_BY_TAG || tag_api(type)->id_filter);
}

const struct tagset *inventory_untended_tags(const struct inventory *inventory, const struct resource *snapshot)
{
    const struct resource *volume = store_parent(&inventory->store, snapshot);
    if (volume)
        return volume->group ? NULL : &volume->tags;
    const struct tagset *former = former_parents_find(&inventory->former_volumes, snapshot->seen.parent_id);
    const struct resource *disk = store_listed_disk(&inventory->store, snapshot);
    return former ? former : disk ? &disk->tags : NULL;
}

unsigned inventory_take_ended(struct inventory *inventory)
{
    unsigned types = 0;
    EACH_LISTINGS (listings, inventory)
        types |= TAKE(listings->ended) ? RUNNING_BIT(listings->type) : 0;
    return types;
}

void inventory_sweep(struct inventory *inventory)
{
    EACH_LISTINGS (listings, inventory)
        if (TAKE(listings->dropped))
            store_sweep(&inventory->store, listings->type);
}

static bool is_reading_hosts(const struct inventory *inventory)
{
    return inventory->hosts && hosts_are_being_read(inventory->hosts);
}

/* In a daemon, slow reads of volumes or of their hosts may follow each other without a break. */
static double end_of_last_round(const struct inventory *inventory, const struct listings *originals)
{
    const struct listing *all = listings_find(originals, NULL, NULL);
    if (!all || inventory->env->options->once)
        return 0;
    return is_reading_hosts(inventory) ? fmin(all->poll.ended, inventory->hosts->poll.ended) : all->poll.ended;
}

static struct listing_delays delays_of(const struct inventory *inventory, enum resource_type type, unsigned backlog)
{
    const struct resource_kind *kind = resource_kind(type);
    const struct listings *originals = kind->is_copy ? inventory->listings[kind->parent] : NULL;

    /* Each group that is described may bring a listing. They gather for a moment, or each would be a call. */
    struct listing_delays delays = {
        .writes = backlog & RUNNING_BIT(type),
        .siblings = kind->found == FOUND_BY_TAG && !TAILQ_EMPTY(&inventory->nodegroups.queues[AWS_BULK].waiting),
        .parents = originals && (!listings_are_idle(originals) || is_reading_hosts(inventory)),
        .parents_ended = originals ? end_of_last_round(inventory, originals) : 0};

    /* Parents that ran ahead would be listed a second time before the last children had been once. */
    EACH_LISTINGS (children, inventory)
        delays.children |= resource_kind(children->type)->parent == type && listings_are_catching_up(children);
    return delays;
}

void inventory_send(struct inventory *inventory, const struct backlog *backlog)
{
    if (inventory->own.len == 0 && !inventory_is_dormant(inventory))
        inventory_list_asgs(inventory);
    nodegroups_send(&inventory->nodegroups, backlog->groups);
    instance_types_send(&inventory->instance_types);
    if (inventory->hosts)
        hosts_send(inventory->hosts);

    inventory->next_send = INFINITY;
    EACH_LISTINGS (listings, inventory)
        inventory->next_send =
            fmin(inventory->next_send, listings_send(listings, delays_of(inventory, listings->type, backlog->types)));
    if (isfinite(inventory->next_send))
        loop_timer_start(inventory->timer, inventory->next_send - env_now(inventory->env));
}

bool inventory_is_idle(const struct inventory *inventory)
{
    return inventory->env->reads_in_flight == 0 && !isfinite(inventory->next_send) && inventory->store.news.len == 0 &&
           nodegroups_are_idle(&inventory->nodegroups);
}
