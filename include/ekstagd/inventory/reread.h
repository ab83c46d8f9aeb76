/* Reads the tags of a few resources again, by name or id, in as few calls as may be. The store takes the result. */
#pragma once

#include "ekstagd/inventory/inventory.h"

struct reread;

/* `done` fires from the loop when every call has ended. It may free the reread. */
struct reread *reread_new(struct inventory *inventory, void (*done)(void *context), void *context);

void reread_add(struct reread *reread, const struct resource *resource);

/* For one that the store does not have. It does nothing unless inventory_looks_for the type. */
void reread_add_unknown(struct reread *reread, enum resource_type type, const char *id);

/* Fires as soon as the store has taken a reply, with the ids in that, sorted; with none for a type found by name. */
typedef void reread_seen_fn(void *context, const struct strvec *ids);
void reread_watch_replies(struct reread *reread, reread_seen_fn *seen);

/* Whether one more of this type would cost no further call. */
bool reread_has_room(const struct reread *reread, enum resource_type type);
void reread_start(struct reread *reread);

/* Whether it asks for any of this type; and why they could not all be read, or NULL. */
bool reread_covers(const struct reread *reread, enum resource_type type);
const struct error *reread_error(const struct reread *reread, enum resource_type type);

/* Cancels what is in flight. Takes NULL. */
void reread_free(struct reread *reread);
