#include "ekstagd/inventory/object_lists.h"

#include "ekstagd/aws/channel.h"
#include "ekstagd/aws/classify.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/needs.h"

#include <math.h>

#define LEAST_GAP 5.0

struct object_lists {
    struct channel channel;
    bool answers; /* the last read that ended got a reply */
    struct object_list *lists[OBJECT_KIND_COUNT];
};

struct object_list *object_lists_find(const struct cluster *cluster, enum object_kind kind)
{
    return cluster->object_lists ? cluster->object_lists->lists[kind] : NULL;
}

static void finish(struct object_list *list, const struct error *error, bool changed)
{
    list->cluster->changed |= error || list->poll.error;
    poll_finish(&list->poll, error, changed);
}

/* A server that does not answer gets one connection, and its silence is waited out once for all kinds. */
static void note_answer(struct object_lists *all, const struct error *error)
{
    bool answers = !error || !code_is_of_network(error->code);
    for (enum object_kind kind = 0; !answers && !all->answers && kind < OBJECT_KIND_COUNT; kind++) {
        struct object_list *other = all->lists[kind];
        if (other && other->poll.in_flight) {
            pager_cancel(other->poll.pager);
            finish(other, error, false);
        }
    }
    all->answers = answers;
    limiter_configure(all->channel.limiter, CLUSTER_RATE, answers ? OBJECT_KIND_COUNT : 1);
}

static void on_listed(void *context, void *result, const struct error *error)
{
    struct object_list *list = context;
    struct objects none = {0};
    if (error && error->kind == ERROR_NOT_FOUND && object_kind_row(list->query.kind)->may_be_missing)
        error = NULL;
    size_t before = list->objects.len;
    bool changed = !error && objects_replace(&list->objects, result ? result : &none, list->poll.began);
    finish(list, error, changed || list->objects.len != before);
    note_answer(list->cluster->object_lists, error);
}

void object_list_read(struct object_list *list)
{
    const struct cluster *cluster = list->cluster;
    struct channel *channel = &cluster->object_lists->channel;
    if (list->poll.in_flight)
        return;
    channel_aim_at_cluster(channel, list->poll.env->region, cluster->address.endpoint, cluster->address.authorities);
    poll_begin(&list->poll);
    list->poll.pager = pager_start(channel, &list->operation, &list->query, AWS_URGENT, on_listed, list);
}

void object_list_hurry(struct object_list *list)
{
    struct poll *poll = &list->poll;
    if (!poll->timer)
        object_list_read(list);
    else if (!poll->in_flight)
        loop_timer_start(poll->timer, fmax(0, fmin(poll->began + LEAST_GAP, poll->due) - env_now(poll->env)));
}

static void on_due(void *context)
{
    object_list_read(context);
}

void object_list_follow_rules(struct object_list *list)
{
    CLEANUP(object_query_done) struct object_query query = {0};
    needs_of_objects(&list->poll.env->config->rules, list->query.kind, &query);
    if (object_query_equal(&query, &list->query))
        return;
    poll_cancel(&list->poll);
    objects_done(&list->objects);
    object_query_done(&list->query);
    list->query = TAKE(query);

    if (list->poll.error)
        object_list_read(list);
    else
        poll_forget(&list->poll);
}

static struct object_list *open_list(struct cluster *cluster, enum object_kind kind)
{
    struct env *env = cluster->description.env;
    if (!cluster->object_lists) {
        cluster->object_lists = NEW(struct object_lists);
        aws_client_open_cluster(env->client, cluster->name, &cluster->object_lists->channel);
    }
    struct object_list *list = cluster->object_lists->lists[kind] = NEW(struct object_list);
    *list = (struct object_list){.query.kind = kind, .operation = kubernetes_list(kind), .cluster = cluster};
    poll_init(&list->poll, env, POLL_EACH_REFRESH, on_due, list);
    return list;
}

static void close_list(struct object_list *list)
{
    struct cluster *cluster = list->cluster;
    cluster->object_lists->lists[list->query.kind] = NULL;
    cluster->changed = true;
    env_changed(list->poll.env);
    poll_done(&list->poll);
    objects_done(&list->objects);
    object_query_done(&list->query);
    free(list);

    for (enum object_kind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        if (cluster->object_lists->lists[kind])
            return;
    channel_done(&cluster->object_lists->channel);
    free(TAKE(cluster->object_lists));
}

void object_lists_watch(struct cluster *cluster, enum object_kind kind, bool wanted, struct watcher *watcher,
                        struct mark *mark)
{
    struct object_list *list = object_lists_find(cluster, kind);
    if (wanted && !list)
        list = open_list(cluster, kind);
    poll_watch(wanted ? &list->poll : NULL, watcher, mark);
    if (list && !poll_is_watched(&list->poll))
        close_list(list);
}

void object_lists_findings(const struct cluster *cluster, struct finding place, finding_fn *visit, void *context)
{
    bool has_told_of_server = false;
    for (enum object_kind kind = 0; kind < OBJECT_KIND_COUNT; kind++) {
        const struct object_list *list = object_lists_find(cluster, kind);
        const struct error *error = list ? list->poll.error : NULL;
        if (!error)
            continue;
        bool is_the_servers =
            error->kind == ERROR_CREDENTIALS || str_eq(error->code, "NoEndpoint") || code_is_of_network(error->code);
        if (!is_the_servers || !has_told_of_server)
            finding_visit_error(visit, context, place,
                                is_the_servers ? "reach the Kubernetes API" : object_kind_row(kind)->subject, error);
        has_told_of_server |= is_the_servers;
    }
}
