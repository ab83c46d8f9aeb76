/* The URL of an SQS queue. It only names the queue: nothing is sent to its host. */
#pragma once

#include "ekstagd/config/values.h"

/* Zero-initialise it. It owns its strings. */
struct queue_url {
    char *text; /* NULL for no queue, and then so are the rest */
    char *account, *name;
    char *region; /* NULL if the host names none, as an emulator's may not */
};

/* Replaces *url. An empty text is no queue. An error does not quote the text, which might hold a password. */
MUST_USE bool queue_url_parse(struct queue_url *url, const char *text, struct error *error);
void queue_url_done(struct queue_url *url);

MUST_USE value_check_fn queue_url_check;
