/* Percent-encoding as SigV4 wants it, for paths, queries and form bodies. */
#pragma once

#include "ekstagd/base/buf.h"

/* Spares only letters, digits and "-_.~". */
void uri_encode(struct buf *out, const char *bytes, size_t length);

/* Opens the form of a Query operation. */
void form_begin(struct buf *form, const char *action, const char *version);

/* Both append name=value, or nothing if the value is NULL. The name must need no encoding. */
void form_add(struct buf *form, const char *name, const char *value);

/* The name is "<list>.<index + 1>", then ".<member>" unless that is NULL. */
void form_add_item(struct buf *form, const char *list, size_t index, const char *member, const char *value);
