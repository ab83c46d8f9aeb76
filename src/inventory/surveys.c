#include "ekstagd/inventory/surveys.h"

#include "ekstagd/aws/endpoint.h"
#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/controller_tags.h"

#include <math.h>
#include <string.h>

struct survey *surveys_find(const struct surveys *surveys, enum resource_type type, const char *cluster)
{
    VEC_EACH (survey, surveys)
        if ((*survey)->type == type_listed_as(type) && (!(*survey)->cluster || str_eq((*survey)->cluster, cluster)))
            return *survey;
    return NULL;
}

/* A read by id is not narrowed as the listing is, and must bring in nothing that the next listing would lose. */
static bool passes_filter(const struct survey *survey, const struct tagset *tags)
{
    VEC_EACH (tag, tags)
        if (glob_match_any(&survey->filter.values, tag->key))
            return true;
    return survey->filter.values.len == 0;
}

bool survey_keeps(const struct survey *survey, const struct tagset *tags)
{
    struct tie tie = tie_read(tags);
    if (!passes_filter(survey, tags))
        return false;
    if (survey->cluster || tie.state == TIE_SEVERAL)
        return true;
    return tie.cluster ? clusters_cover(survey->clusters, tie.cluster) : tags_look_like_kubernetes(tags);
}

static void thin(void *context, void *result)
{
    struct listing *found = result;
    size_t kept = 0;
    VEC_EACH (listed, found) {
        if (survey_keeps(context, &listed->tags))
            found->items[kept++] = *listed;
        else
            listed_done(listed);
    }
    found->len = kept;
}

static int compare_listed(const void *left, const void *right)
{
    return strcmp(((const struct listed *)left)->id, ((const struct listed *)right)->id);
}

/* In order, so that the store's tables grow at their ends. */
static void take(struct survey *survey, struct listing *found, double began)
{
    thin(survey, found);
    VEC_SORT(found, compare_listed);
    VEC_EACH (listed, found) {
        enum resource_type type = type_by_tags(survey->type, &listed->tags);
        if (survey->cluster)
            str_replace(&listed->parent_id, survey->cluster);
        store_take_listed(survey->store, type, listed, began);
    }
}

void survey_absorb(void *context, const struct strvec *ids, struct listing *found, double began)
{
    struct survey *survey = context;
    take(survey, found, began);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (type_listed_as(type) == survey->type)
            VEC_EACH (id, ids)
                store_remove(survey->store, store_find(survey->store, type, *id), began);
}

static void remove_unseen(struct survey *survey, double since)
{
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (type_listed_as(type) == survey->type)
            VEC_EACH (resource, &survey->store->tables[type])
                if (!survey->cluster || str_eq((*resource)->listing.parent_id, survey->cluster))
                    store_remove(survey->store, *resource, since);
}

static void absorb_hosts(void *context, UNUSED const struct strvec *ids, struct listing *found, UNUSED double began)
{
    struct survey *survey = context;
    VEC_EACH (instance, found) {
        const char *cluster = node_cluster(&instance->tags);
        if (cluster)
            tagset_put(&survey->hosts_found, instance->id, cluster, false);
    }
}

static void read_ids(struct survey *survey, enum resource_type type, const struct strvec *ids, id_read_fn *absorb)
{
    survey->id_read = (struct id_read){survey->store->env, type, AWS_ROUTINE, absorb, .context = survey};
    id_read_start(&survey->id_read, survey->join, ids);
    join_wait(survey->join);
}

static void read_hosts(struct survey *survey)
{
    CLEANUP(tagset_done) struct tagset distinct = {0};
    CLEANUP(strvec_done) struct strvec ids = {0};
    if (survey->hosts_wanted > 0)
        VEC_EACH (resource, &survey->store->tables[survey->type])
            if ((*resource)->listing.parent_id && tie_read(&(*resource)->tags).state == TIE_NONE)
                tagset_put(&distinct, (*resource)->listing.parent_id, "", false);
    VEC_EACH (host, &distinct)
        strvec_add(&ids, host->key);
    read_ids(survey, RESOURCE_INSTANCE, &ids, absorb_hosts);
}

static void finish(struct survey *survey, const struct error *error)
{
    survey->relisted = true;
    poll_finish(&survey->poll, error, false);
    id_read_done(&survey->id_read);
}

static void on_ids_read(void *context)
{
    struct survey *survey = context;
    const struct error *error = survey->id_read.error;
    if (survey->id_read.type == survey->type) {
        if (!error)
            remove_unseen(survey, survey->poll.began);
        finish(survey, error);
        return;
    }

    /* Resources that have a tie do not depend on the hosts. */
    struct watcher *watcher;
    LIST_FOREACH (watcher, &survey->poll.watchers, link)
        watcher->waiting |= error || survey->hosts_error;
    error_store(&survey->hosts_error, error);
    tagset_done(&survey->hosts);
    survey->hosts = TAKE(survey->hosts_found);
    finish(survey, NULL);
}

static void on_listed(void *context, void *result, const struct error *error)
{
    struct survey *survey = context;
    struct listing *found = result;
    survey->poll.pager = NULL;
    if (error) {
        finish(survey, error);
    } else if (tag_api(survey->type)->read_tags) {
        CLEANUP(strvec_done) struct strvec ids = {0};
        VEC_EACH (listed, found)
            strvec_add(&ids, listed->id);
        read_ids(survey, survey->type, &ids, survey_absorb);
    } else {
        take(survey, found, survey->poll.began);
        remove_unseen(survey, survey->poll.began);
        read_hosts(survey);
    }
}

static void start(struct survey *survey)
{
    const struct env *env = survey->store->env;
    const struct tag_api *api = tag_api(survey->type);
    survey->wanted = false;
    if (api->list) {
        poll_start(&survey->poll, api->list, &survey->filter, AWS_ROUTINE, on_listed, survey);
        if (!api->read_tags)
            pager_thin_with(survey->poll.pager, thin);
        return;
    }
    const struct resource_kind *kind = resource_kind(survey->type);
    AUTO_FREE char *arn = xasprintf("arn:%s:%s:%s:%s:%s%s%s", region_partition(env->region), kind->iam.service,
                                    env->region, env->account, kind->iam.arn, survey->cluster, kind->after_cluster);
    poll_begin(&survey->poll);
    read_ids(survey, survey->type, &(struct strvec){.items = &arn, .len = 1}, survey_absorb);
}

/* An ARN needs the account, which the cluster's description shows if nothing else has. */
static double due_at(const struct survey *survey)
{
    if (survey->poll.in_flight || (survey->cluster && !survey->store->env->account))
        return INFINITY;
    return survey->wanted ? 0 : poll_due_at(&survey->poll);
}

double surveys_send(struct surveys *surveys)
{
    double next = INFINITY;
    VEC_EACH (survey, surveys) {
        if (due_at(*survey) <= env_now(surveys->store->env) + TIMER_SLACK)
            start(*survey);
        next = fmin(next, due_at(*survey));
    }
    return next;
}

void survey_want(struct survey *survey)
{
    survey->wanted = true;
    env_changed(survey->store->env);
}

static struct survey *add(struct surveys *surveys, enum resource_type type, const char *cluster)
{
    struct env *env = surveys->store->env;
    struct survey *survey = NEW(struct survey);
    *survey = (struct survey){.store = surveys->store,
                              .clusters = surveys->clusters,
                              .type = type,
                              .cluster = resource_kind(type)->after_cluster ? xstrdup(cluster) : NULL,
                              .join = join_new(env->loop, on_ids_read, survey),
                              .filter.name = "tag-key"};
    for (const char *const *key = tag_api(type)->any_of_keys; key && *key; key++)
        strvec_add(&survey->filter.values, *key);
    poll_init(&survey->poll, env, POLL_EACH_REFRESH, NULL, NULL);
    *VEC_PUSH(surveys) = survey;
    return survey;
}

void surveys_watch(struct surveys *surveys, enum resource_type type, const char *cluster, bool wants_hosts,
                   struct survey_watch *watch, struct mark *mark)
{
    survey_unwatch(watch);
    struct survey *survey = surveys_find(surveys, type, cluster);
    watch->survey = survey ? survey : add(surveys, type_listed_as(type), cluster);
    watch->wants_hosts = wants_hosts;
    poll_watch(&watch->survey->poll, &watch->watcher, mark);
    watch->survey->hosts_wanted += wants_hosts;
    survey_want(watch->survey);
}

void survey_unwatch(struct survey_watch *watch)
{
    struct survey *survey = TAKE(watch->survey);
    if (!survey)
        return;
    survey->hosts_wanted -= watch->wants_hosts;
    poll_watch(NULL, &watch->watcher, NULL);
    env_changed(survey->store->env);
}

static void survey_free(struct survey *survey)
{
    join_free(survey->join);
    id_read_done(&survey->id_read);
    poll_done(&survey->poll);
    strvec_done(&survey->filter.values);
    tagset_done(&survey->hosts);
    tagset_done(&survey->hosts_found);
    free(survey->hosts_error);
    free(survey->cluster);
    free(survey);
}

void surveys_sweep(struct surveys *surveys)
{
    for (size_t i = surveys->len; i-- > 0;) {
        if (poll_is_watched(&surveys->items[i]->poll))
            continue;
        remove_unseen(surveys->items[i], INFINITY);
        survey_free(surveys->items[i]);
        VEC_REMOVE(surveys, i);
    }
}

void surveys_done(struct surveys *surveys)
{
    VEC_EACH (survey, surveys)
        survey_free(*survey);
    VEC_FREE(surveys);
}
