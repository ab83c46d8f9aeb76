/* The ownership marker, format 1: "1:" and a short hash of each owned key. See docs/ownership.md. */
#pragma once

#include "ekstagd/core/tagset.h"

#define MARKER_KEY_PREFIX "ekstagd:owner:"
#define MARKER_KEY_SIZE (sizeof MARKER_KEY_PREFIX + 32)
#define MARKER_HASH_LENGTH 5
#define MARKER_HASH_LIMIT (TAG_LIMIT - 1)
#define MARKER_VALUE_SIZE (sizeof "1:" + (size_t)MARKER_HASH_LIMIT * MARKER_HASH_LENGTH)

struct key_hash {
    char text[MARKER_HASH_LENGTH];
};

enum marker_form {
    MARKER_VALID,
    MARKER_MALFORMED, /* owns nothing */
    MARKER_NEWER,     /* written by a later release */
};

struct key_hash marker_hash(const char *key);
int key_hash_compare(const void *left, const void *right);

void marker_key(const char *owner, char key[MARKER_KEY_SIZE]);
enum marker_form marker_form(const char *value);

/* Only a valid marker lists anything. The second is for one that is known to be valid. */
bool marker_lists(const char *value, struct key_hash hash);
bool valid_marker_lists(const char *value, struct key_hash hash);

/* Sorts `hashes`, of which there are at most MARKER_HASH_LIMIT. */
void marker_format(struct key_hash *hashes, size_t count, char value[MARKER_VALUE_SIZE]);
