/* Typed reading of a tree's nodes. An error names the place. */
#pragma once

#include "ekstagd/config/tree.h"
#include "ekstagd/config/values.h"
#include "ekstagd/core/on_conflict.h"

/* Puts the node's place and the field's name before the message that *error holds, and returns false. */
bool field_blame(const struct node *node, const char *name, struct error *error);

/* "FILE:LINE", which the caller frees. */
char *field_origin(const struct node *node);

/* Like node_get, but a key with nothing after it, as when its entries are commented out, counts as absent. */
const struct node *field_section(const struct node *map, const char *key);

/* A blank or a null is not of type NODE_SCALAR here. */
MUST_USE bool field_expect(const struct node *node, const char *name, enum node_type type, struct error *error);

/* A map with none but these keys, which end with NULL. */
MUST_USE bool field_expect_map(const struct node *node, const char *name, const char *const *keys, struct error *error);

/* A single value that passes `check`. Unless it is a tag's value, it is also held to what a name may look like. */
MUST_USE bool field_check(const struct node *node, const char *name, value_check_fn *check, struct error *error);

/* These read map[key], and leave their result alone when the key is absent. */
MUST_USE bool field_text(const struct node *map, const char *key, value_check_fn *check, char **text,
                         struct error *error);
MUST_USE bool field_list(const struct node *map, const char *key, value_check_fn *check, struct strvec *list,
                         struct error *error);
MUST_USE bool field_boolean(const struct node *map, const char *key, bool *value, struct error *error);
MUST_USE bool field_choice(const struct node *map, const char *key, const char *const *names, unsigned *index,
                           struct error *error);
MUST_USE bool field_on_conflict(const struct node *map, struct key_conflict *setting, struct error *error);
MUST_USE bool field_number(const struct node *map, const char *key,
                           bool (*parse)(const char *text, double *number, struct error *error), double *number,
                           struct error *error);
