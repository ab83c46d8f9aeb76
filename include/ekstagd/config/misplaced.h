/* Settings that were indented to the wrong depth. */
#pragma once

#include "ekstagd/config/tree.h"

/* Where the setting of this name belongs, as in "at the top level"; NULL if there is none. */
const char *misplaced_home(const char *name);

/*
 * For the maps whose keys are the user's own. These refuse an unquoted key that is a setting's name, with a value which
 * that setting could have.
 */
MUST_USE bool misplaced_check_extra_tag(const struct node_pair *pair, struct error *error);
MUST_USE bool misplaced_check_mapped_tag(const struct node_pair *pair, struct error *error);

/* The same for an entry of the `values` of `mapping`, which may also be that mapping's lost `default`, unless it can be
 * the namespace of that name. */
MUST_USE bool misplaced_check_value(const struct node_pair *pair, const struct node *mapping, bool maps_namespaces,
                                    struct error *error);

/* Whether a user's key needs quotes, to be sure that it passes these checks with this value. */
bool misplaced_needs_quotes(const char *key, const char *value);
