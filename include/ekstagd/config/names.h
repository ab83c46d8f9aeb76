/* Lists of valid names, each ended by NULL, and what to say to someone who missed. */
#pragma once

#include "ekstagd/base/error.h"

/* The name that takes the fewest edits to reach, and in *close whether it is a likely slip. `names` is not empty. */
const char *names_nearest(const char *const *names, const char *word, bool *close);

/* Finds `word`. Otherwise the error calls it an unknown `what`, and gives a close name, or else all. */
MUST_USE bool names_find(const char *const *names, const char *what, const char *word, unsigned *index,
                         struct error *error);
