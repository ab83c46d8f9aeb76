/* /metrics, /status and /healthz, on the daemon's own loop. Whatever clients do, they get a bounded share of it. */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/io/runtime.h"

struct server;

enum page {
    PAGE_METRICS,
    PAGE_STATUS,
    PAGE_COUNT,
};

/* Appends the body of a page. Called from the loop. */
typedef void server_page_fn(void *context, enum page page, struct buf *out);

/* `address` is as for listener_open. NULL if it cannot be listened on. */
struct server *server_new(const struct runtime *runtime, const char *address, server_page_fn *print_page, void *context,
                          struct error *error);

/* Where it listens, in numbers. */
const char *server_address(const struct server *server);

/* Closes its connections. Takes NULL. */
void server_free(struct server *server);
