/* Reads resources into the store, by id or by filter, in as few calls as may be. Every read of tags is one of these. */
#pragma once

#include "ekstagd/inventory/store.h"

struct fetch;

/* `done` fires from the loop when every call has ended. It may free the fetch. */
struct fetch *fetch_new(struct store *store, enum aws_priority priority, void (*done)(void *context), void *context);

/* Fires as soon as the store has taken a reply, before its news is taken. */
typedef void fetch_reply_fn(void *context, const struct listed_set *found);
void fetch_watch_replies(struct fetch *fetch, fetch_reply_fn *replied);

/* Values of one filter share a call. With no value, it is the whole region. `filter` must be static, or NULL. */
void fetch_add(struct fetch *fetch, enum resource_type type, const char *filter, const char *value);

/* Ids that are distinct; of a type that is found through a parent, the parents'. */
void fetch_add_ids(struct fetch *fetch, enum resource_type type, const struct strvec *ids);
void fetch_add_resource(struct fetch *fetch, const struct resource *resource);

/* Whether one more of this type would cost no further call. */
bool fetch_has_room(const struct fetch *fetch, enum resource_type type);

/* Something must have been added. */
void fetch_start(struct fetch *fetch);

/* Starts an empty fetch on these resources' own ids. Its replies may hold others too, and the store takes none. */
void fetch_look_up(struct fetch *fetch, enum resource_type type, const struct strvec *ids);

/* Whether it asks for any of this type; and why they could not all be read, or NULL. */
bool fetch_covers(const struct fetch *fetch, enum resource_type type);
const struct error *fetch_error(const struct fetch *fetch, enum resource_type type);

/* When the call for this type that ended last had begun; 0 if none has ended. */
double fetch_last_began(const struct fetch *fetch, enum resource_type type);

/* Cancels what is in flight. Takes NULL. */
void fetch_free(struct fetch *fetch);
