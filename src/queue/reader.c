#include "ekstagd/queue/reader.h"

#include "ekstagd/aws/channel.h"
#include "ekstagd/aws/client.h"
#include "ekstagd/aws/services/sqs.h"

#include <float.h>
#include <math.h>

/* One poll waits at rest. A backlog is worked off by several, since each brings ten messages at most. */
#define BATCHES 8

#define SHORTEST_WAIT 1
#define LONGEST_REST 60.0

/* A second attempt covers a connection that was closed while it waited. */
const struct aws_limits queue_reader_limits = {.reads_in_flight = BATCHES, .attempts = 2};

/* One receive, and then the deletion of what it brought. */
struct batch {
    struct queue_reader *reader;
    struct pager *pager; /* NULL while the batch is free */
    double started_at;
    struct sqs_poll poll;
    struct sqs_deletion deletion;
};

struct queue_reader {
    struct aws_client *client;
    const struct aws_context *aws;
    char *url;
    struct queue_listener listener;
    struct batch batches[BATCHES];
    unsigned polls, failures;
    struct timer *rest;
    bool is_resting, has_backlog;
    struct error *receive_error, *delete_error;
};

static void on_received(void *context, void *result, const struct error *error);

static void start_poll(struct queue_reader *reader)
{
    for (struct batch *batch = reader->batches; !reader->is_resting && batch < reader->batches + BATCHES; batch++) {
        if (batch->pager)
            continue;
        /* After a failure, a short poll shows sooner that it is over. */
        batch->poll = (struct sqs_poll){reader->url, .wait = reader->receive_error ? SHORTEST_WAIT : SQS_LONGEST_WAIT};
        batch->started_at = loop_now(reader->aws->loop);
        batch->pager =
            aws_client_start(reader->client, &sqs_receive_message, &batch->poll, AWS_URGENT, on_received, batch);
        reader->polls++;
        return;
    }
}

static void keep_polling(struct queue_reader *reader)
{
    if (reader->polls == 0)
        start_poll(reader);
    if (reader->has_backlog)
        start_poll(reader);
}

static void on_rested(void *context)
{
    struct queue_reader *reader = context;
    reader->is_resting = false;
    keep_polling(reader);
}

static void rest(struct queue_reader *reader, double seconds)
{
    reader->is_resting = true;
    loop_timer_start(reader->rest, seconds);
}

static void note_error(struct queue_reader *reader, struct error **slot, const struct error *error)
{
    if (!*slot && !error)
        return;
    error_store(slot, error);
    reader->listener.error_changed(reader->listener.context);
}

static void on_deleted(void *context, UNUSED void *result, const struct error *error)
{
    struct batch *batch = context;
    batch->pager = NULL;
    strvec_done(&batch->deletion.receipts);
    note_error(batch->reader, &batch->reader->delete_error, error);
    keep_polling(batch->reader);
}

static void deliver(struct batch *batch, struct sqs_messages *messages)
{
    struct queue_reader *reader = batch->reader;
    double now = loop_now(reader->aws->loop);
    VEC_EACH (message, messages) {
        double age = message->sent_at > 0 ? fmax(0, aws_time(reader->aws) - message->sent_at) : 0;
        reader->listener.received(reader->listener.context, message->body, fmax(now - age, DBL_MIN));
        *VEC_PUSH(&batch->deletion.receipts) = TAKE(message->receipt);
    }
    batch->deletion.queue_url = reader->url;
    batch->pager =
        aws_client_start(reader->client, &sqs_delete_message_batch, &batch->deletion, AWS_URGENT, on_deleted, batch);
}

static void on_received(void *context, void *result, const struct error *error)
{
    struct batch *batch = context;
    struct queue_reader *reader = batch->reader;
    struct sqs_messages *messages = result;
    struct loop *loop = reader->aws->loop;
    batch->pager = NULL;
    reader->polls--;
    reader->has_backlog = !error && messages->len == SQS_BATCH_LIMIT;
    note_error(reader, &reader->receive_error, error);
    if (error) {
        if (!reader->is_resting)
            rest(reader, fmin(exp2(reader->failures++), LONGEST_REST) * (0.75 + loop_random(loop) / 4));
        return;
    }

    reader->failures = 0;
    if (messages->len == 0) {
        /* Something that answers at once, and does not wait, must not be asked without pause. */
        if (reader->polls == 0)
            rest(reader, batch->started_at + SHORTEST_WAIT - loop_now(loop));
        return;
    }
    deliver(batch, messages);
    keep_polling(reader);
}

struct queue_reader *queue_reader_new(struct aws_client *client, const char *url, const struct queue_listener *listener)
{
    const struct aws_context *aws = aws_client_channel(client, SERVICE_SQS)->context;
    struct queue_reader *reader = NEW(struct queue_reader);
    *reader = (struct queue_reader){.client = client,
                                    .aws = aws,
                                    .url = xstrdup(url),
                                    .listener = *listener,
                                    .rest = loop_timer_new(aws->loop, on_rested, reader)};
    for (size_t i = 0; i < BATCHES; i++)
        reader->batches[i].reader = reader;

    start_poll(reader);
    return reader;
}

const struct error *queue_reader_error(const struct queue_reader *reader)
{
    return reader->receive_error ? reader->receive_error : reader->delete_error;
}

void queue_reader_free(struct queue_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < BATCHES; i++) {
        pager_cancel(reader->batches[i].pager);
        strvec_done(&reader->batches[i].deletion.receipts);
    }
    loop_timer_free(reader->rest);
    free(reader->receive_error);
    free(reader->delete_error);
    free(reader->url);
    free(reader);
}
