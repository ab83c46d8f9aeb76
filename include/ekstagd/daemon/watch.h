/*
 * Watches the configuration file's content, since a mounted ConfigMap changes with no signal. A change counts once two
 * looks, a second apart, agree: a file that is half written is never taken.
 */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/base/error.h"
#include "ekstagd/io/loop.h"

struct watch;

/* Exactly one of `content` and `error` is NULL; both are borrowed. */
typedef void watch_fn(void *context, const struct buf *content, const struct error *error);

/* `content` is what the caller already has. Borrows the path. */
struct watch *watch_new(struct loop *loop, const char *path, const struct buf *content, watch_fn *changed,
                        void *context);

/* Reads the file now and reports it, changed or not. */
void watch_force(struct watch *watch);

/* Takes NULL. */
void watch_free(struct watch *watch);
