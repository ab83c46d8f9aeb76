/* Long-polls one SQS queue, and deletes each message as it comes. It outlives every failure. */
#pragma once

#include "ekstagd/base/error.h"

struct aws_client;
struct aws_limits;
struct queue_reader;

/* Both fire from the loop, and must not free the reader. */
struct queue_listener {
    /* `queued_at` is when it reached the queue, on the loop's monotonic clock, and is above 0 as that is. */
    void (*received)(void *context, const char *body, double queued_at);
    void (*error_changed)(void *context);
    void *context;
};

/* For its client. */
extern const struct aws_limits queue_reader_limits;

/* Starts at once. Borrows the client, which is for the queue's region and serves nothing else. Copies the URL. */
struct queue_reader *queue_reader_new(struct aws_client *client, const char *url,
                                      const struct queue_listener *listener);

/* Why receiving fails, or else deleting; NULL if neither does. */
const struct error *queue_reader_error(const struct queue_reader *reader);

/* Ends its polls at once. Takes NULL. */
void queue_reader_free(struct queue_reader *reader);
