#include "ekstagd/inventory/searches.h"

#include "ekstagd/base/text.h"

#include <math.h>
#include <string.h>

/* Searches share a call until it is expected to find this many: few enough to be written while they are fresh. */
#define RESOURCES_PER_CALL 450
#define FIRST_GUESS_OF_SIZE 150

static int compare_search(const void *tag, const void *item)
{
    const struct tag *wanted = tag;
    const struct search *search = *(struct search *const *)item;
    int order = strcmp(wanted->key, search->key);
    return order ? order : strcmp(wanted->value, search->value);
}

static struct search *find(const struct searches *searches, const char *key, const char *value)
{
    size_t index;
    const struct tag wanted = {.key = key, .value = value};
    return value && VEC_SEARCH(searches, &wanted, compare_search, &index) ? searches->items[index] : NULL;
}

struct search *searches_covering(const struct searches *searches, const struct tagset *tags)
{
    struct search *search = NULL;
    for (size_t i = 0; !search && i < searches->keys.len; i++)
        search = find(searches, searches->keys.items[i], tagset_value(tags, searches->keys.items[i]));
    return search;
}

static struct resources *table_of(const struct searches *searches)
{
    return &searches->store->tables[searches->calls.type];
}

void searches_sweep(struct searches *searches)
{
    if (!TAKE(searches->dropped))
        return;
    VEC_EACH (resource, table_of(searches))
        if (!searches_covering(searches, &(*resource)->tags))
            store_remove(searches->store, *resource, INFINITY);
}

void searches_absorb(struct searches *searches, const struct listing_filter *filter, struct listing *found,
                     double began)
{
    struct store *store = searches->store;
    enum resource_type type = searches->calls.type;

    /* A filter may match more than was meant, so the tags decide. */
    VEC_EACH (listed, found) {
        if (searches_covering(searches, &listed->tags))
            store_take_listed(store, type, listed, began);
        else
            store_remove(store, store_find(store, type, listed->id), began);
    }

    const char *key = str_after(filter->name, TAG_FILTER_PREFIX);
    if (!key) {
        VEC_EACH (id, &filter->values)
            store_remove(store, store_find(store, type, *id), began);
        return;
    }
    VEC_EACH (resource, table_of(searches)) {
        const char *value = (*resource)->read_at < began ? tagset_value(&(*resource)->tags, key) : NULL;
        if (value && strvec_has_sorted(&filter->values, value))
            store_remove(store, *resource, began);
    }
}

static void take_listing(struct searches *searches, const struct listing_call *call, const char *key,
                         struct listing *found)
{
    searches->typical_size = (double)found->len / (double)call->filter.values.len;
    VEC_EACH (listed, found) {
        struct search *search = find(searches, key, tagset_value(&listed->tags, key));
        if (search && search->call == call)
            search->size++;
    }
    searches_absorb(searches, &call->filter, found, call->began);
    VEC_EACH (listed, found) {
        struct resource *resource = store_find(searches->store, searches->calls.type, listed->id);
        if (resource) {
            resource->listing.relisted = true;
            store_note(searches->store, resource);
        }
    }
}

static void on_listed(void *context, const struct listing_call *call, struct listing *found, const struct error *error)
{
    struct searches *searches = context;
    const char *key = str_after(call->filter.name, TAG_FILTER_PREFIX);
    VEC_EACH (value, &call->filter.values) {
        struct search *search = find(searches, key, *value);
        if (search && search->call == call && found)
            search->size = 0;
    }
    if (found)
        take_listing(searches, call, key, found);
    VEC_EACH (value, &call->filter.values) {
        struct search *search = find(searches, key, *value);
        if (!search || search->call != call)
            continue;
        search->call = NULL;
        searches->errors_changed |= error || search->poll.error || search->poll.read_at == 0;
        poll_finish(&search->poll, error, false);
    }
    searches_reconsider(searches);
}

/* INFINITY if it is not for this priority to make. */
static double due_at(const struct search *search, enum aws_priority priority)
{
    if (search->call || search->urgent != (priority == AWS_URGENT))
        return INFINITY;
    return search->wanted_at > 0 ? search->wanted_at : poll_due_at(&search->poll);
}

static double expected_size(const struct searches *searches, const struct search *search)
{
    return search->poll.read_at > 0 ? (double)search->size : searches->typical_size;
}

static int compare_urgency(const void *left, const void *right)
{
    const struct search *a = *(struct search *const *)left, *b = *(struct search *const *)right;
    enum aws_priority priority = a->urgent ? AWS_URGENT : AWS_ROUTINE;
    double first = due_at(a, priority), second = due_at(b, priority);
    return first != second ? (first < second ? -1 : 1) : strcmp(a->value, b->value);
}

/* Those that are half way to being due come along if there is room, so that they share a call from then on. */
static void send_call(struct searches *searches, const struct search *first, enum aws_priority priority)
{
    struct env *env = searches->store->env;
    double now = env_now(env), room = RESOURCES_PER_CALL;
    VEC(struct search *) chosen = {0};
    VEC_EACH (search, searches) {
        double early = (*search)->poll.error ? TIMER_SLACK : env->config->refresh / 2;
        if (str_eq((*search)->key, first->key) && due_at(*search, priority) <= now + early)
            *VEC_PUSH(&chosen) = *search;
    }
    VEC_SORT(&chosen, compare_urgency);

    struct strvec values = {0};
    VEC_EACH (search, &chosen) {
        room -= expected_size(searches, *search);
        if (values.len == FILTER_VALUES_PER_CALL || (values.len > 0 && room < 0))
            break;
        strvec_add(&values, (*search)->value);
    }
    chosen.len = values.len;
    AUTO_FREE char *filter = xasprintf(TAG_FILTER_PREFIX "%s", first->key);
    const struct listing_call *call = listing_calls_start(&searches->calls, filter, &values, priority);
    VEC_EACH (search, &chosen) {
        (*search)->call = call;
        (*search)->wanted_at = 0;
        (*search)->urgent = false;
        poll_begin(&(*search)->poll);
    }
    VEC_FREE(&chosen);
}

static double send_due(struct searches *searches, enum aws_priority priority, bool writes_wait)
{
    double now = env_now(searches->store->env) + TIMER_SLACK, *first_due = &searches->first_due[priority];
    for (;;) {
        double next = fmax(*first_due, listing_calls_next_at(&searches->calls, priority, writes_wait));
        if (next > now)
            return next;
        const struct search *first = NULL;
        *first_due = INFINITY;
        VEC_EACH (search, searches) {
            if (due_at(*search, priority) < *first_due) {
                first = *search;
                *first_due = due_at(first, priority);
            }
        }
        if (first && *first_due <= now)
            send_call(searches, first, priority);
    }
}

double searches_send(struct searches *searches, bool writes_wait, bool urgent_only)
{
    double urgent = send_due(searches, AWS_URGENT, writes_wait);
    return urgent_only ? urgent : fmin(urgent, send_due(searches, AWS_ROUTINE, writes_wait));
}

void searches_reconsider(struct searches *searches)
{
    memset(searches->first_due, 0, sizeof searches->first_due);
}

void searches_want(struct searches *searches, struct search *search, enum aws_priority priority)
{
    struct env *env = searches->store->env;
    if (search->wanted_at > 0 && (search->urgent || priority != AWS_URGENT))
        return;

    /* One that is overdue keeps its place. */
    if (search->wanted_at == 0)
        search->wanted_at =
            search->poll.ended > 0 && !search->call ? fmin(env_now(env), poll_due_at(&search->poll)) : env_now(env);
    search->urgent = priority == AWS_URGENT;
    searches_reconsider(searches);
    env_changed(env);
}

static void note_key(struct searches *searches, const char *key)
{
    VEC_EACH (known, &searches->keys)
        if (str_eq(*known, key))
            return;
    *VEC_PUSH(&searches->keys) = key;
}

struct subscription *subscription_open(struct searches *searches, const char *key, const char *value, struct mark *mark)
{
    size_t index;
    if (!VEC_SEARCH(searches, (&(struct tag){.key = key, .value = value}), compare_search, &index)) {
        struct search *search = NEW(struct search);
        search->key = key;
        search->value = xstrdup(value);
        poll_init(&search->poll, searches->store->env, POLL_EACH_REFRESH, NULL, NULL);
        *VEC_INSERT(searches, index) = search;
        note_key(searches, key);
        searches_want(searches, search, AWS_ROUTINE);
    }
    struct subscription *subscription = NEW(struct subscription);
    subscription->searches = searches;
    subscription->search = searches->items[index];
    poll_watch(&subscription->search->poll, &subscription->watcher, mark);
    return subscription;
}

static void subscription_close(struct subscription *subscription)
{
    struct searches *searches = subscription->searches;
    struct search *search = subscription->search;
    poll_watch(NULL, &subscription->watcher, NULL);
    free(subscription);
    if (poll_is_watched(&search->poll))
        return;

    size_t index;
    VEC_SEARCH(searches, (&(struct tag){.key = search->key, .value = search->value}), compare_search, &index);
    VEC_REMOVE(searches, index);
    poll_done(&search->poll);
    free(search->value);
    free(search);
    searches->dropped = true;
    env_changed(searches->store->env);
}

void subscriptions_close(struct subscriptions *subscriptions)
{
    VEC_EACH (subscription, subscriptions)
        subscription_close(*subscription);
    VEC_FREE(subscriptions);
}

void searches_init(struct searches *searches, struct store *store, enum resource_type type)
{
    *searches = (struct searches){.store = store,
                                  .calls = {.env = store->env, .type = type, .done = on_listed, .context = searches},
                                  .typical_size = FIRST_GUESS_OF_SIZE};
}

void searches_done(struct searches *searches)
{
    listing_calls_done(&searches->calls);
    VEC_FREE(searches);
    VEC_FREE(&searches->keys);
}
