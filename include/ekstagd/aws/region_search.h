/* Finds a session's default region: the variables, the profile, then instance metadata. */
#pragma once

#include "ekstagd/aws/session.h"

struct region_search;

/*
 * Fires once, from the loop; the search is gone by then. Exactly one of `region` and `error` is NULL; both are
 * borrowed. The error is ERROR_LOCAL when no region is set and there is nobody to ask.
 */
typedef void region_search_done_fn(void *context, const char *region, const struct error *error);

/* Borrows the session. */
struct region_search *region_search_start(struct aws_session *session, region_search_done_fn *done, void *context);

/* Synchronous: `done` will not fire. Takes NULL. */
void region_search_cancel(struct region_search *search);
