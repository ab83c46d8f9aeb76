/* Reads the configured queue, and hands each message to the target of its account and region. */
#pragma once

#include "ekstagd/queue/debouncer.h"
#include "ekstagd/queue/status.h"
#include "ekstagd/targets/connections.h"

/* Who reads the configured queue: the first target's caller, before any role is assumed. Zero-initialise it. */
struct queue_caller {
    struct identity *identity;
    char *region;
    struct aws_client *client;
};

/* It needs closing either way. */
MUST_USE bool queue_caller_open(struct queue_caller *caller, struct connection_common *common, struct error *error);
void queue_caller_close(struct queue_caller *caller, struct connection_common *common);

/* Its owner sets `connections`, and zeroes the others. It must not move afterwards. */
struct wakeups {
    const struct connections *connections;
    struct debouncer *debouncer;
    uint64_t messages[MESSAGE_OUTCOME_COUNT];
    struct conditions conditions;

    /* Of the queue in force. */
    char *url;
    unsigned long serial;
    struct queue_caller caller;
    struct queue_reader *reader;
    struct error *unusable; /* why there is no reader */
};

/* Follows the configuration in force. Only a daemon that writes reads a queue, since reading takes the messages. */
void wakeups_configure(struct wakeups *wakeups);
void wakeups_status(const struct wakeups *wakeups, struct queue_status *status);
void wakeups_findings(const struct wakeups *wakeups, finding_fn *visit, void *context);
void wakeups_done(struct wakeups *wakeups);
