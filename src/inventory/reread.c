#include "ekstagd/inventory/reread.h"

#include "ekstagd/aws/join.h"
#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/base/text.h"

struct query {
    struct reread *reread;
    enum resource_type type;
    struct listing_filter filter; /* it owns the name too; Auto Scaling takes the values alone */
    double began;
    struct error *error;
    struct id_read id_read; /* of a type that is found by survey */
};

struct reread {
    struct inventory *inventory;
    struct join *join;
    VEC(struct query *) queries;
    reread_seen_fn *seen;
    void *context;
};

struct reread *reread_new(struct inventory *inventory, void (*done)(void *context), void *context)
{
    struct reread *reread = NEW(struct reread);
    reread->inventory = inventory;
    reread->context = context;
    reread->join = join_new(inventory->env->loop, done, context);
    return reread;
}

static bool has_room(const struct query *query)
{
    return query->filter.values.len < tag_api(query->type)->ids_per_read;
}

static void ask(struct reread *reread, enum resource_type type, const char *filter, const char *value)
{
    struct query *open = NULL;
    VEC_EACH (query, &reread->queries) {
        if ((*query)->type != type || !str_eq((*query)->filter.name, filter))
            continue;
        if (strvec_contains(&(*query)->filter.values, value))
            return;
        open = has_room(*query) ? *query : NULL;
    }
    if (!open) {
        open = NEW(struct query);
        *open = (struct query){.reread = reread, .type = type, .filter.name = xstrdup(filter)};
        *VEC_PUSH(&reread->queries) = open;
    }
    strvec_add(&open->filter.values, value);
}

void reread_add(struct reread *reread, const struct resource *resource)
{
    enum resource_type type = resource->type;
    const char *id_filter = tag_api(type)->id_filter;
    if (resource_kind(type)->found == FOUND_BY_PARENT) {
        ask(reread, type, id_filter, resource->listing.parent_id);
    } else if (resource_kind(type)->found != FOUND_BY_TAG || id_filter) {
        ask(reread, type, id_filter, resource->id);
    } else {
        const struct search *search = searches_covering(reread->inventory->searches[type], &resource->tags);
        AUTO_FREE char *filter = search ? xasprintf(TAG_FILTER_PREFIX "%s", search->key) : NULL;
        if (search)
            ask(reread, type, filter, search->value);
    }
}

void reread_add_unknown(struct reread *reread, enum resource_type type, const char *id)
{
    if (inventory_looks_for(reread->inventory, type))
        ask(reread, type, tag_api(type)->id_filter, id);
}

void reread_watch_replies(struct reread *reread, reread_seen_fn *seen)
{
    reread->seen = seen;
}

bool reread_has_room(const struct reread *reread, enum resource_type type)
{
    VEC_EACH (query, &reread->queries)
        if ((*query)->type == type && has_room(*query))
            return true;
    return false;
}

/* Taken first, since absorbing may drop what is someone else's. */
static struct strvec ids_to_show(const struct query *query, const struct listing *found)
{
    struct strvec ids = {0};
    if (found && query->reread->seen && resource_kind(query->type)->found != FOUND_BY_NAME)
        VEC_EACH (listed, found)
            strvec_add(&ids, listed->id);
    strvec_sort(&ids);
    return ids;
}

static void on_read(void *context, void *result, const struct error *error)
{
    struct query *query = context;
    struct reread *reread = query->reread;
    struct inventory *inventory = reread->inventory;
    CLEANUP(strvec_done) struct strvec shown = ids_to_show(query, result);
    if (error)
        error_store(&query->error, error);
    else if (resource_kind(query->type)->found == FOUND_BY_NAME)
        asgs_absorb(&inventory->asgs, result, &query->filter.values, query->began);
    else if (resource_kind(query->type)->found == FOUND_BY_TAG)
        searches_absorb(inventory->searches[query->type], &query->filter, result, query->began);
    else
        children_absorb(inventory->children[query->type], &query->filter.values, result, query->began);
    if (!error && reread->seen)
        reread->seen(reread->context, &shown);
}

/* The survey may have lost its last watcher meanwhile. */
static void on_ids_read(void *context, const struct strvec *ids, struct listing *found, double began)
{
    const struct query *query = context;
    const struct resource *known = store_find(&query->reread->inventory->store, query->type, ids->items[0]);
    struct survey *survey =
        surveys_find(&query->reread->inventory->surveys, query->type, known ? known->listing.parent_id : NULL);
    CLEANUP(strvec_done) struct strvec shown = ids_to_show(query, found);
    if (survey)
        survey_absorb(survey, ids, found, began);
    if (query->reread->seen)
        query->reread->seen(query->reread->context, &shown);
}

/* A write waits for it, with its turn in hand, so it is urgent whatever that write is. */
void reread_start(struct reread *reread)
{
    struct env *env = reread->inventory->env;
    VEC_EACH (item, &reread->queries) {
        struct query *query = *item;
        if (resource_kind(query->type)->found == FOUND_BY_SURVEY) {
            query->id_read = (struct id_read){env, query->type, AWS_URGENT, on_ids_read, .context = query};
            id_read_start(&query->id_read, reread->join, &query->filter.values);
            continue;
        }
        const struct aws_operation *list = tag_api(query->type)->list;
        bool by_name = resource_kind(query->type)->found == FOUND_BY_NAME;
        query->began = env_now(env);
        strvec_sort(&query->filter.values);
        join_add(reread->join, aws_client_channel(env->client, list->service), list,
                 by_name ? (const void *)&query->filter.values : &query->filter, AWS_URGENT, on_read, query);
    }
    join_wait(reread->join);
}

bool reread_covers(const struct reread *reread, enum resource_type type)
{
    VEC_EACH (query, &reread->queries)
        if ((*query)->type == type)
            return true;
    return false;
}

const struct error *reread_error(const struct reread *reread, enum resource_type type)
{
    VEC_EACH (query, &reread->queries)
        if ((*query)->type == type && ((*query)->error || (*query)->id_read.error))
            return (*query)->error ? (*query)->error : (*query)->id_read.error;
    return NULL;
}

void reread_free(struct reread *reread)
{
    if (!reread)
        return;
    join_free(reread->join);
    VEC_EACH (query, &reread->queries) {
        strvec_done(&(*query)->filter.values);
        free((char *)(*query)->filter.name);
        free((*query)->error);
        id_read_done(&(*query)->id_read);
        free(*query);
    }
    VEC_FREE(&reread->queries);
    free(reread);
}
