/* Shared copies of a key with its value. A fleet has a hundred thousand tags, and most of them are alike. */
#pragma once

/* Gives the copy of `key`, which must go to pair_release, and sets *value_copy, which lasts as long. */
const char *pair_get(const char *key, const char *value, const char **value_copy);
void pair_release(const char *key);
