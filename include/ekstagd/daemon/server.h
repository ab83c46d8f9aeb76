/* /metrics and /healthz, on the daemon's own loop. Whatever clients do, they get a bounded share of it. */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/io/runtime.h"

struct server;

/* Appends the body of /metrics. Called from the loop. */
typedef void server_metrics_fn(void *context, struct buf *out);

/* `address` is as for listener_open. NULL if it cannot be listened on. */
struct server *server_new(const struct runtime *runtime, const char *address, server_metrics_fn *print_metrics,
                          void *context, struct error *error);

/* Where it listens, in numbers. */
const char *server_address(const struct server *server);

/* Closes its connections. Takes NULL. */
void server_free(struct server *server);
