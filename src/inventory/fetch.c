#include "ekstagd/inventory/fetch.h"

#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/controller_tags.h"

#include <assert.h>

/* So that one whose calls hang leaves the service's other slots free. */
#define MOST_URGENT_CALLS 6U
#define MOST_CALLS 2U

/* One call, with all its pages. */
struct query {
    struct fetch *fetch;
    enum resource_type type;
    struct listing_filter filter;
    struct pager *pager;
    double began;
};

struct fetch {
    struct store *store;
    enum aws_priority priority;
    void (*done)(void *context);
    fetch_reply_fn *replied;
    void *context;
    bool only_looks;

    VEC(struct query *) queries;
    size_t started;
    unsigned in_flight;
    double last_began[RESOURCE_TYPE_COUNT];
    struct error *errors[RESOURCE_TYPE_COUNT];
};

struct fetch *fetch_new(struct store *store, enum aws_priority priority, void (*done)(void *context), void *context)
{
    struct fetch *fetch = NEW(struct fetch);
    *fetch = (struct fetch){.store = store, .priority = priority, .done = done, .context = context};
    store->env->reads_in_flight++;
    return fetch;
}

void fetch_watch_replies(struct fetch *fetch, fetch_reply_fn *replied)
{
    fetch->replied = replied;
}

static struct query *add_query(struct fetch *fetch, enum resource_type type, const char *filter)
{
    struct query *query = *VEC_PUSH(&fetch->queries) = NEW(struct query);
    *query = (struct query){.fetch = fetch, .type = type, .filter.name = filter};
    return query;
}

static bool has_room(const struct query *query)
{
    return query->filter.values.len < tag_api(query->type)->ids_per_read;
}

void fetch_add(struct fetch *fetch, enum resource_type type, const char *filter, const char *value)
{
    struct query *open = NULL;
    VEC_EACH (query, &fetch->queries) {
        if ((*query)->type != type || !str_eq((*query)->filter.name, filter))
            continue;
        if (strvec_contains(&(*query)->filter.values, value))
            return;
        open = has_room(*query) ? *query : NULL;
    }
    open = open ? open : add_query(fetch, type, filter);
    if (value)
        strvec_add(&open->filter.values, value);
}

static void add_calls(struct fetch *fetch, enum resource_type type, const struct strvec *ids, size_t per_call)
{
    const struct tag_api *api = tag_api(type);
    const char *filter = fetch->only_looks && api->own_id_filter ? api->own_id_filter : api->id_filter;
    for (size_t first = 0; first < ids->len; first += per_call) {
        struct query *query = add_query(fetch, type, filter);
        for (size_t i = first; i < ids->len && i < first + per_call; i++)
            strvec_add(&query->filter.values, ids->items[i]);
    }
}

void fetch_add_ids(struct fetch *fetch, enum resource_type type, const struct strvec *ids)
{
    add_calls(fetch, type, ids, tag_api(type)->ids_per_read);
}

static bool is_found_by_tag_alone(enum resource_type type)
{
    return resource_kind(type)->found == FOUND_BY_TAG && !tag_api(type)->id_filter;
}

void fetch_add_resource(struct fetch *fetch, const struct resource *resource)
{
    const struct resource_kind *kind = resource_kind(resource->type);
    const char *filter = tag_api(resource->type)->id_filter;
    if (is_found_by_tag_alone(resource->type))
        fetch_add(fetch, resource->type, TAG_KEY_FILTER, EKS_CLUSTER_KEY);
    else
        fetch_add(fetch, resource->type, filter,
                  kind->found == FOUND_BY_PARENT ? resource->seen.parent_id : resource->id);
}

bool fetch_has_room(const struct fetch *fetch, enum resource_type type)
{
    VEC_EACH (query, &fetch->queries)
        if ((*query)->type == type && has_room(*query))
            return true;
    return false;
}

static void take_reply(struct query *query, struct listed_set *found)
{
    struct fetch *fetch = query->fetch;
    enum resource_type type = type_listed_as(query->type);
    if (query->filter.values.len > 0 || !tag_api(type)->read_tags) {
        if (!fetch->only_looks)
            store_absorb(fetch->store, type, &query->filter, found, query->began);
        if (fetch->replied)
            fetch->replied(fetch->context, found);
        return;
    }
    CLEANUP(strvec_done) struct strvec ids = {0};
    store_remove_unlisted(fetch->store, type, found, query->began);
    VEC_EACH (listed, found)
        *VEC_PUSH(&ids) = TAKE(listed->id);
    fetch_add_ids(fetch, type, &ids);
}

static void take_error(struct query *query, const struct error *error)
{
    struct fetch *fetch = query->fetch;
    struct strvec *values = &query->filter.values;

    /* Where ids are no filter, one that is gone fails its whole call. */
    bool one_is_gone = error->kind == ERROR_NOT_FOUND && !query->filter.name && values->len > 0;
    if (one_is_gone && values->len > 1) {
        add_calls(fetch, query->type, values, (values->len + 1) / 2);
    } else if (one_is_gone) {
        take_reply(query, &(struct listed_set){0});
    } else if (str_eq(error->code, "ReplyTooLarge") && query->type == RESOURCE_INSTANCE && !query->filter.small_pages) {
        fetch->store->small_pages = true;
        add_query(fetch, query->type, query->filter.name)->filter.values = TAKE(*values);
    } else {
        error_store(&fetch->errors[query->type], error);
    }
}

static void send_calls(struct fetch *fetch);

static void on_read(void *context, void *result, const struct error *error)
{
    struct query *query = context;
    struct fetch *fetch = query->fetch;
    query->pager = NULL;
    fetch->in_flight--;
    fetch->last_began[query->type] = query->began;
    if (error)
        take_error(query, error);
    else
        take_reply(query, result);
    send_calls(fetch);
    env_changed(fetch->store->env);
    if (fetch->in_flight == 0)
        fetch->done(fetch->context);
}

static void thin(void *context, void *result)
{
    const struct query *query = context;
    store_thin(query->fetch->store, query->type, result, query->began);
}

static void send_calls(struct fetch *fetch)
{
    struct env *env = fetch->store->env;
    unsigned most = fetch->priority == AWS_URGENT ? MOST_URGENT_CALLS : MOST_CALLS;
    while (fetch->started < fetch->queries.len && fetch->in_flight < most) {
        struct query *query = fetch->queries.items[fetch->started++];
        if (fetch->errors[query->type])
            continue;
        const struct tag_api *api = tag_api(query->type);
        bool is_by_id = filter_is_by_id(query->type, &query->filter);
        strvec_sort(&query->filter.values);
        query->filter.small_pages = fetch->store->small_pages;
        query->began = env_now(env);
        query->pager = aws_client_start(env->client, is_by_id && api->read_tags ? api->read_tags : api->list,
                                        &query->filter, fetch->priority, on_read, query);
        if (!is_by_id && !api->read_tags && !fetch->only_looks)
            pager_thin_with(query->pager, thin);
        fetch->in_flight++;
    }
}

void fetch_start(struct fetch *fetch)
{
    assert(fetch->queries.len > 0);
    send_calls(fetch);
}

void fetch_look_up(struct fetch *fetch, enum resource_type type, const struct strvec *ids)
{
    fetch->only_looks = true;
    if (is_found_by_tag_alone(type))
        fetch_add(fetch, type, TAG_KEY_FILTER, EKS_CLUSTER_KEY);
    else
        fetch_add_ids(fetch, type, ids);
    fetch_start(fetch);
}

bool fetch_covers(const struct fetch *fetch, enum resource_type type)
{
    VEC_EACH (query, &fetch->queries)
        if ((*query)->type == type)
            return true;
    return false;
}

const struct error *fetch_error(const struct fetch *fetch, enum resource_type type)
{
    return fetch->errors[type];
}

double fetch_last_began(const struct fetch *fetch, enum resource_type type)
{
    return fetch->last_began[type];
}

void fetch_free(struct fetch *fetch)
{
    if (!fetch)
        return;
    VEC_EACH (query, &fetch->queries) {
        pager_cancel((*query)->pager);
        strvec_done(&(*query)->filter.values);
        free(*query);
    }
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        free(fetch->errors[type]);
    fetch->store->env->reads_in_flight--;
    VEC_FREE(&fetch->queries);
    free(fetch);
}
