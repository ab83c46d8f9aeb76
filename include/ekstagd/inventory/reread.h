/* Reads the tags of a few resources again, by name or id, in as few calls as may be. The store takes the result. */
#pragma once

#include "ekstagd/inventory/inventory.h"

struct reread;

/* `done` fires from the loop when every call has ended. It may free the reread. */
struct reread *reread_new(struct inventory *inventory, void (*done)(void *context), void *context);

void reread_add(struct reread *reread, const struct resource *resource);

/* For one that the store does not have. It does nothing unless the type is being looked for, and can be read by id. */
void reread_add_unknown(struct reread *reread, enum resource_type type, const char *id);

/* `seen` fires as soon as the store has taken a reply. It gets the context, and the listing unless that is by name. */
void reread_watch_replies(struct reread *reread, void (*seen)(void *context, const struct listing *found));

/* Whether one more of this type would cost no further call. */
bool reread_has_room(const struct reread *reread, enum resource_type type);
void reread_start(struct reread *reread);

/* Whether it asks for any of this type; and why they could not all be read, or NULL. */
bool reread_covers(const struct reread *reread, enum resource_type type);
const struct error *reread_error(const struct reread *reread, enum resource_type type);

/* Cancels what is in flight. Takes NULL. */
void reread_free(struct reread *reread);
