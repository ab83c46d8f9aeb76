#include "ekstagd/reconcile/leftovers.h"

#include "ekstagd/base/text.h"

#include <string.h>

/* Of one type. */
struct lookup {
    struct leftovers *leftovers;
    const struct env *env;
    enum resource_type type;
    VEC(const struct past_resource *) sought; /* sorted by id, as the history is */
    struct fetch *fetch;
    struct error *error;
};

/* A disk may have become a persistent volume, or the reverse. */
static enum resource_type read_as(enum resource_type type)
{
    return type == RESOURCE_VOLUME ? RESOURCE_PERSISTENT_VOLUME : type_listed_as(type);
}

/* The log has one name for both generations of load balancer. */
static enum resource_type type_to_read(const struct history_place *place)
{
    bool is_classic = place->type == RESOURCE_BALANCER && !str_after(place->resource, "arn:");
    return is_classic ? RESOURCE_CLASSIC_BALANCER : read_as(place->type);
}

static bool is_in_a_group(const struct store *store, const struct history_place *place)
{
    enum resource_type wanted = type_to_read(place);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        const struct resource *resource = read_as(type) == wanted ? store_find(store, type, place->resource) : NULL;
        if (resource && resource->group && group_tags_type(resource->group, type))
            return true;
    }
    return false;
}

static bool has_tags_to_undo(const struct past_resource *past, const struct tagset *tags, const char *owner)
{
    const struct tag *marker = marker_find(tags, owner);
    VEC_EACH (reversal, &past->reversals) {
        const struct tag *tag = tagset_find(tags, reversal->key);
        bool is_owned = tag && marker && marker_lists(marker->value, marker_hash(tag->key));
        enum reversal_stage stage = reversal_stage(reversal, tag, is_owned);
        if (stage == REVERSAL_DUE || stage == REVERSAL_TO_RELEASE)
            return true;
    }
    return false;
}

static int compare_id(const void *id, const void *past)
{
    return strcmp(id, (*(const struct past_resource *const *)past)->place.resource);
}

static void on_reply(void *context, const struct listed_set *found)
{
    const struct lookup *lookup = context;
    VEC_EACH (listed, found) {
        size_t index;
        if (!listed->deleting && VEC_SEARCH(&lookup->sought, listed->id, compare_id, &index) &&
            has_tags_to_undo(lookup->sought.items[index], &listed->tags, lookup->env->config->owner))
            *VEC_PUSH(&lookup->leftovers->found) = lookup->sought.items[index];
    }
}

static void on_done(void *context)
{
    struct lookup *lookup = context;
    error_store(&lookup->error, fetch_error(lookup->fetch, lookup->type));
    fetch_free(TAKE(lookup->fetch));
}

static struct lookup *lookup_of(struct leftovers *leftovers, const struct env *env, enum resource_type type)
{
    VEC_EACH (lookup, &leftovers->lookups)
        if ((*lookup)->type == type)
            return *lookup;
    struct lookup *lookup = *VEC_PUSH(&leftovers->lookups) = NEW(struct lookup);
    *lookup = (struct lookup){leftovers, env, .type = type};
    return lookup;
}

static void start(struct lookup *lookup, struct store *store)
{
    CLEANUP(strvec_done) struct strvec ids = {0};
    VEC_EACH (past, &lookup->sought)
        strvec_add(&ids, (*past)->place.resource);
    lookup->fetch = fetch_new(store, AWS_ROUTINE, on_done, lookup);
    fetch_watch_replies(lookup->fetch, on_reply);
    fetch_look_up(lookup->fetch, lookup->type, &ids);
}

void leftovers_seek(struct leftovers *leftovers, const struct fleet *fleet)
{
    const struct env *env = fleet->inventory->env;
    struct store *store = &fleet->inventory->store;
    if (!env->options->mode.undo || leftovers->were_sought)
        return;
    leftovers->were_sought = true;
    VEC_EACH (past, &env->options->mode.undo->resources) {
        const struct history_place *place = &past->place;
        bool is_here = str_eq(place->region, env->region) && (!env->account || str_eq(place->account, env->account));
        if (is_here && fleet_find(fleet, place->cluster) && !is_in_a_group(store, place))
            *VEC_PUSH(&lookup_of(leftovers, env, type_to_read(place))->sought) = past;
    }
    VEC_EACH (lookup, &leftovers->lookups)
        start(*lookup, store);
}

void leftovers_findings(const struct leftovers *leftovers, finding_fn *visit, void *context)
{
    VEC_EACH (lookup, &leftovers->lookups)
        finding_visit_error(visit, context, env_place((*lookup)->env), "look up what is in no group", (*lookup)->error);
}

void leftovers_done(struct leftovers *leftovers)
{
    VEC_EACH (lookup, &leftovers->lookups) {
        fetch_free((*lookup)->fetch);
        free((*lookup)->error);
        VEC_FREE(&(*lookup)->sought);
        free(*lookup);
    }
    VEC_FREE(&leftovers->lookups);
    VEC_FREE(&leftovers->found);
}
