/* One AWS identity: its settings, from the environment and the profile, and its cached credentials. */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/io/loop.h"

struct aws_context;
struct aws_session;
struct credential_cache;
struct transport;

/*
 * `profile` may be NULL. It sends nothing. NULL if the settings are wrong. Missing or broken credentials are not found
 * out here: they fail each call, so that a daemon outlives them.
 */
struct aws_session *aws_session_new(struct loop *loop, struct transport *transport, const char *profile,
                                    struct error *error);

/* A role that `source` assumes. It shares the settings and the credentials of `source`, which it borrows. */
struct aws_session *aws_session_assume(struct aws_session *source, const char *role_arn, const char *external_id);

/* Its clients and its roles must have been freed. Takes NULL. */
void aws_session_free(struct aws_session *session);

/* For its clients. */
struct aws_context *aws_session_context(struct aws_session *session);
struct credential_cache *aws_session_credentials(struct aws_session *session);
