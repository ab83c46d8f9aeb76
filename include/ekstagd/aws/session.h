/* One AWS identity: its settings, from the environment and the profile, and its cached credentials. */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/io/loop.h"

struct aws_context;
struct aws_session;
struct credential_cache;
struct transport;

/* Any member may be NULL. */
struct aws_identity {
    const char *profile;
    const char *role_arn; /* assumed on top of the profile or the default chain */
    const char *external_id;
};

/*
 * Copies `identity`, and sends nothing. NULL if the settings are wrong. Missing or broken credentials are not found out
 * here: they fail each call, so that a daemon outlives them.
 */
struct aws_session *aws_session_new(struct loop *loop, struct transport *transport, const struct aws_identity *identity,
                                    struct error *error);

/* A role that `source` assumes. It shares the settings and the credentials of `source`, which it borrows. */
struct aws_session *aws_session_assume(struct aws_session *source, const char *role_arn, const char *external_id);

/* Its clients and its roles must have been freed. Takes NULL. */
void aws_session_free(struct aws_session *session);

/*
 * Exactly one of `region` and `error` is NULL; both are borrowed. The error is ERROR_LOCAL when no region is set and
 * there is nobody to ask.
 */
typedef void aws_region_fn(void *context, const char *region, const struct error *error);

/*
 * Finds the default region: the variables, the profile, then instance metadata. One search at a time; `done` fires from
 * the loop, unless the session is freed first.
 */
void aws_session_find_region(struct aws_session *session, aws_region_fn *done, void *context);

/* For its clients. */
struct aws_context *aws_session_context(struct aws_session *session);
struct credential_cache *aws_session_credentials(struct aws_session *session);
