#include "ekstagd/inventory/listing.h"

#include "ekstagd/aws/endpoint.h"
#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/base/text.h"

#include <math.h>

/* Listings share a call until it is expected to fill a page. */
#define RESOURCES_PER_CALL 1000
#define FIRST_GUESS_OF_SIZE 100

/* For each priority, so that a type whose listing hangs leaves slots for the others. */
#define MOST_IN_FLIGHT 3

#define LONGEST_PAUSE 2.5
#define LONGEST_WAIT_FOR_PARENTS 60.0

/* About what the default rate allows. A huge listing would take most of that, so it lets its writes go first. */
#define RESOURCES_WRITTEN_A_SECOND 400.0

struct listing_call {
    struct listings *listings;
    struct fetch *fetch;
    enum aws_priority priority;
    const char *filter;
    struct strvec values; /* of its listings, or its parents' ids */
    double queued_at;
    LIST_ENTRY(listing_call) link;
};

static int compare_listing(const void *key, const void *item)
{
    const struct listing *wanted = key, *listing = *(struct listing *const *)item;
    int order = str_order(wanted->filter, listing->filter);
    return order ? order : str_order(wanted->value, listing->value);
}

static bool search(const struct listings *listings, const char *filter, const char *value, size_t *index)
{
    return VEC_SEARCH(listings, (&(struct listing){.filter = filter, .value = (char *)value}), compare_listing, index);
}

struct listing *listings_find(const struct listings *listings, const char *filter, const char *value)
{
    size_t index;
    return search(listings, filter, value, &index) ? listings->items[index] : NULL;
}

static struct resource *find_parent(const struct listings *listings, const char *id)
{
    return store_find(listings->store, resource_kind(listings->type)->parent, id);
}

static void note_children_read(struct listings *listings, struct resource *parent, bool failed)
{
    unsigned bit = RUNNING_BIT(listings->type);
    if (parent && !failed)
        parent->seen.children_known |= bit;
    if (!parent || (!failed && !(parent->seen.children_unread & bit)))
        return;
    parent->seen.children_unread = failed ? parent->seen.children_unread | bit : parent->seen.children_unread & ~bit;
    parent->seen.changed = true;
    store_note(listings->store, parent);
}

/* Those that share a call are taken to be of one size. */
static void on_reply(void *context, const struct listed_set *found)
{
    const struct listing_call *call = context;
    call->listings->typical_size = (double)(found->len + found->unchanged.len) / (double)call->values.len;
    env_note_cause(call->listings->store->env, call->queued_at);
}

static void call_free(struct listing_call *call)
{
    LIST_REMOVE(call, link);
    call->listings->call_counts[call->priority]--;
    fetch_free(call->fetch);
    strvec_done(&call->values);
    free(call);
}

static void on_call_done(void *context)
{
    struct listing_call *call = context;
    struct listings *listings = call->listings;
    const struct error *error = fetch_error(call->fetch, listings->type);
    bool is_of_children = resource_kind(listings->type)->found == FOUND_BY_PARENT;
    if (error && is_of_children)
        error_store(&listings->children_error, error);
    VEC_EACH (value, &call->values) {
        struct listing *listing = listings_find(listings, call->filter, *value);
        if (is_of_children)
            note_children_read(listings, find_parent(listings, *value), error);
        if (!listing || listing->call != call)
            continue;
        listing->call = NULL;
        listing->size = error ? listing->size : (size_t)listings->typical_size;
        listings->ended = true;
        poll_finish(&listing->poll, error, false);
    }
    if (call->priority != AWS_URGENT)
        listings->last_activity = env_now(listings->store->env);
    listings->quiet_until = 0;
    call_free(call);
}

static struct listing_call *call_new(struct listings *listings, const char *filter, enum aws_priority priority)
{
    struct listing_call *call = NEW(struct listing_call);
    *call = (struct listing_call){listings, fetch_new(listings->store, priority, on_call_done, call), priority,
                                  .filter = filter};
    fetch_watch_replies(call->fetch, on_reply);
    LIST_INSERT_HEAD(&listings->calls, call, link);
    listings->call_counts[priority]++;
    if (priority != AWS_URGENT)
        listings->last_activity = env_now(listings->store->env);
    return call;
}

/* INFINITY if too many are in flight. An urgent one waits for nothing else. */
static double next_call_at(const struct listings *listings, enum aws_priority priority, struct listing_delays delays)
{
    if (listings->call_counts[priority] >= MOST_IN_FLIGHT || (priority != AWS_URGENT && delays.children))
        return INFINITY;
    bool pauses = priority != AWS_URGENT && (delays.writes || delays.siblings || listings->call_counts[priority] > 0);
    return pauses ? listings->last_activity + LONGEST_PAUSE : 0;
}

/* A single pass does not try again what has failed: each try of a read that hangs takes minutes. */
static double due_at(const struct listing *listing)
{
    if (listing->call || (listing->poll.error && listing->poll.env->options->once))
        return INFINITY;
    return listing->wanted_at > 0 ? listing->wanted_at : listing->poll.timer ? INFINITY : poll_due_at(&listing->poll);
}

static double start_at(const struct listings *listings, const struct listing *listing, struct listing_delays delays)
{
    double due = due_at(listing);
    if (listing->urgent)
        return due;
    if (delays.writes && listing->wanted_at == 0)
        due = fmax(due, listing->poll.read_at + (double)listing->size / RESOURCES_WRITTEN_A_SECOND);

    /* An ARN needs the account, which the cluster's description shows if nothing else has. */
    bool lacks_account = resource_kind(listings->type)->after_cluster && !listings->store->env->account;
    bool awaits_parents = delays.parents && delays.parents_ended < due_at(listing);
    return lacks_account ? INFINITY : due + (awaits_parents ? LONGEST_WAIT_FOR_PARENTS : 0);
}

static int compare_urgency(const void *left, const void *right)
{
    const struct listing *a = *(struct listing *const *)left, *b = *(struct listing *const *)right;
    return due_at(a) != due_at(b) ? (due_at(a) < due_at(b) ? -1 : 1) : str_order(a->value, b->value);
}

static void add_to_call(struct listing_call *call, struct listing *listing)
{
    const struct env *env = listing->poll.env;
    const struct resource_kind *kind = resource_kind(call->listings->type);
    AUTO_FREE char *arn = kind->after_cluster
                              ? xasprintf("arn:%s:%s:%s:%s:%s%s%s", region_partition(env->region), kind->iam.service,
                                          env->region, env->account, kind->iam.arn, listing->value, kind->after_cluster)
                              : NULL;
    fetch_add(call->fetch, call->listings->type, listing->filter, arn ? arn : listing->value);
    strvec_add(&call->values, listing->value);
    listing->call = call;
    listing->wanted_at = 0;
    listing->urgent = false;
    poll_begin(&listing->poll);
}

/* Those that are half way to being due come along if there is room, so that they share a call from then on. */
static void send_listing(struct listings *listings, struct listing *first, enum aws_priority priority)
{
    const struct env *env = listings->store->env;
    VEC(struct listing *) chosen = {0};
    VEC_EACH (each, listings) {
        const struct listing *listing = *each;
        double early = listing->poll.error ? TIMER_SLACK : env->config->refresh / 2;
        if (listing == first || (listing->value && first->value && str_eq(listing->filter, first->filter) &&
                                 listing->urgent == first->urgent && due_at(listing) <= env_now(env) + early))
            *VEC_PUSH(&chosen) = *each;
    }
    VEC_SORT(&chosen, compare_urgency);

    struct listing_call *call = call_new(listings, first->filter, priority);
    double room = RESOURCES_PER_CALL, guess = listings->typical_size > 0 ? listings->typical_size : FIRST_GUESS_OF_SIZE;
    VEC_EACH (listing, &chosen) {
        room -= (*listing)->poll.read_at > 0 ? (double)(*listing)->size : guess;
        if (call->values.len > 0 && (room < 0 || !fetch_has_room(call->fetch, listings->type)))
            break;
        add_to_call(call, *listing);
    }
    VEC_FREE(&chosen);
    fetch_start(call->fetch);
}

static double send_due(struct listings *listings, struct listing_delays delays)
{
    double now = env_now(listings->store->env) + TIMER_SLACK;
    while (listings->quiet_until <= now) {
        struct listing *first = NULL;
        double next = listings->quiet_until = INFINITY;
        VEC_EACH (each, listings) {
            double start = fmax(start_at(listings, *each, delays),
                                next_call_at(listings, (*each)->urgent ? AWS_URGENT : AWS_ROUTINE, delays));
            listings->quiet_until = fmin(listings->quiet_until, due_at(*each));
            next = fmin(next, start);
            if (start <= now && (!first || due_at(*each) < due_at(first)))
                first = *each;
        }
        if (!first)
            return next;
        send_listing(listings, first, first->urgent ? AWS_URGENT : AWS_ROUTINE);
    }
    return listings->quiet_until;
}

void listings_want(struct listings *listings, struct listing *listing, enum aws_priority priority)
{
    struct env *env = listings->store->env;

    /* One that is overdue keeps its place. */
    if (listing->wanted_at == 0)
        listing->wanted_at = listing->poll.ended > 0 ? fmin(env_now(env), due_at(listing)) : env_now(env);
    listing->urgent |= priority == AWS_URGENT;
    listings->quiet_until = 0;
    env_changed(env);
}

void listings_want_children(struct listings *listings, struct resource *parent)
{
    unsigned bit = RUNNING_BIT(listings->type);
    unsigned given_up = listings->store->env->options->once ? parent->seen.children_unread : 0;
    if (((parent->seen.children_wanted | given_up) & bit) || parent->seen.attached.len == 0)
        return;
    double queued_at = listings->store->env->queued_at;
    parent->seen.children_wanted |= bit;
    listings->queued_at = earliest(listings->queued_at, queued_at);
    strvec_add(&listings->parents[queued_at > 0 ? AWS_URGENT : AWS_ROUTINE], parent->id);
}

/* Takes up to `room` ids from the queue, and drops those whose parent is gone or no longer wants them. */
static struct strvec take_parents(struct listings *listings, struct strvec *wanted, size_t room)
{
    unsigned bit = RUNNING_BIT(listings->type);
    struct strvec taken = {0};
    unsigned kept = 0;
    VEC_EACH (id, wanted) {
        struct resource *parent = find_parent(listings, *id);
        if (!parent || !(parent->seen.children_wanted & bit)) {
            free(*id);
        } else if (taken.len < room) {
            parent->seen.children_wanted &= ~bit;
            *VEC_PUSH(&taken) = *id;
        } else {
            wanted->items[kept++] = *id;
        }
    }
    wanted->len = kept;
    return taken;
}

static double send_children(struct listings *listings, enum aws_priority priority, struct listing_delays delays)
{
    struct strvec *wanted = &listings->parents[priority];
    while (wanted->len > 0) {
        double next = next_call_at(listings, priority, delays);
        if (next > env_now(listings->store->env) + TIMER_SLACK) {
            /* While the calls hang, the ids of nodes that have come and gone would pile up. */
            if (wanted->len > 2 * listings->store->tables[resource_kind(listings->type)->parent].len)
                take_parents(listings, wanted, 0);
            return next;
        }
        struct strvec ids = take_parents(listings, wanted, tag_api(listings->type)->ids_per_read);
        double queued_at = priority == AWS_URGENT ? TAKE(listings->queued_at) : 0;
        if (ids.len == 0)
            continue;
        struct listing_call *call = call_new(listings, NULL, priority);
        call->values = ids;
        call->queued_at = queued_at;
        fetch_add_ids(call->fetch, listings->type, &ids);
        fetch_start(call->fetch);
    }
    return INFINITY;
}

double listings_send(struct listings *listings, struct listing_delays delays)
{
    double urgent = send_children(listings, AWS_URGENT, delays);
    return fmin(fmin(urgent, send_children(listings, AWS_ROUTINE, delays)), send_due(listings, delays));
}

bool listings_are_catching_up(const struct listings *listings)
{
    return listings->parents[AWS_ROUTINE].len > tag_api(listings->type)->ids_per_read &&
           listings->call_counts[AWS_ROUTINE] <= 1;
}

bool listings_are_idle(const struct listings *listings)
{
    VEC_EACH (listing, listings)
        if (due_at(*listing) <= env_now(listings->store->env) + TIMER_SLACK)
            return false;
    return listings->parents[AWS_ROUTINE].len == 0 && LIST_EMPTY(&listings->calls);
}

void listings_done(struct listings *listings)
{
    for (struct listing_call *call = LIST_FIRST(&listings->calls), *next; call; call = next) {
        next = LIST_NEXT(call, link);
        call_free(call);
    }
    for (enum aws_priority priority = 0; priority < AWS_PRIORITY_COUNT; priority++)
        strvec_done(&listings->parents[priority]);
    free(listings->children_error);
    VEC_FREE(listings);
}

struct subscription *subscriptions_add(struct subscriptions *subscriptions, struct listings *listings,
                                       const char *filter, const char *value, struct mark *mark)
{
    size_t index;
    if (!search(listings, filter, value, &index)) {
        struct listing *listing = *VEC_INSERT(listings, index) = NEW(struct listing);
        *listing = (struct listing){.filter = filter, .value = xstrdup(value)};

        /* Once an Auto Scaling group is known by its name, the listing of them all keeps it fresh. */
        bool is_asg = resource_kind(listings->type)->found == FOUND_BY_NAME;
        poll_init(&listing->poll, listings->store->env,
                  !is_asg ? POLL_EACH_REFRESH
                  : value ? POLL_ONCE
                          : POLL_EACH_INTERVAL,
                  NULL, NULL);
        listing->poll.queued_at = is_asg && mark ? mark->queued_at : 0;
        listings_want(listings, listing, is_asg ? AWS_URGENT : AWS_ROUTINE);
    }
    struct subscription *subscription = *VEC_PUSH(subscriptions) = NEW(struct subscription);
    *subscription = (struct subscription){.listings = listings, .listing = listings->items[index]};
    poll_watch(&subscription->listing->poll, &subscription->watcher, mark);
    return subscription;
}

void subscriptions_close(struct subscriptions *subscriptions)
{
    VEC_EACH (each, subscriptions) {
        AUTO_FREE struct subscription *subscription = *each;
        struct listings *listings = subscription->listings;
        struct listing *listing = subscription->listing;
        poll_watch(NULL, &subscription->watcher, NULL);
        if (poll_is_watched(&listing->poll))
            continue;
        size_t index;
        search(listings, listing->filter, listing->value, &index);
        VEC_REMOVE(listings, index);
        poll_done(&listing->poll);
        free(listing->value);
        free(listing);
        listings->dropped = true;
        env_changed(listings->store->env);
    }
    VEC_FREE(subscriptions);
}
