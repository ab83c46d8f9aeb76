#include "ekstagd/inventory/id_read.h"

#include "ekstagd/aws/tag_apis.h"

static void queue_calls(struct id_read *reading, const struct strvec *ids, size_t per_call)
{
    size_t place = reading->waiting.len;
    for (size_t i = 0; i < ids->len; i++) {
        if (i % per_call == 0)
            VEC_INSERT(&reading->waiting, place);
        strvec_add(&reading->waiting.items[place], ids->items[i]);
    }
}

static void send_next(struct id_read *reading);

static void on_read(void *context, void *result, const struct error *error)
{
    struct id_read *reading = context;
    const struct strvec *ids = &reading->filter.values;
    if (error && (error->kind != ERROR_NOT_FOUND || reading->filter.name)) {
        error_store(&reading->error, error);
        return;
    }
    if (error && ids->len > 1)
        queue_calls(reading, ids, (ids->len + 1) / 2);
    else
        reading->absorb(reading->context, ids, error ? &(struct listing){0} : result, reading->began);
    send_next(reading);
}

static void send_next(struct id_read *reading)
{
    if (reading->waiting.len == 0)
        return;
    const struct tag_api *api = tag_api(reading->type);
    const struct aws_operation *read = api->read_tags ? api->read_tags : api->list;
    strvec_done(&reading->filter.values);
    reading->filter = (struct listing_filter){api->id_filter, reading->waiting.items[--reading->waiting.len]};
    reading->began = env_now(reading->env);
    join_add(reading->join, aws_client_channel(reading->env->client, read->service), read, &reading->filter,
             reading->priority, on_read, reading);
}

void id_read_start(struct id_read *reading, struct join *join, const struct strvec *ids)
{
    reading->join = join;
    queue_calls(reading, ids, tag_api(reading->type)->ids_per_read);
    send_next(reading);
}

void id_read_done(struct id_read *reading)
{
    VEC_EACH (ids, &reading->waiting)
        strvec_done(ids);
    VEC_FREE(&reading->waiting);
    strvec_done(&reading->filter.values);
    free(TAKE(reading->error));
}
