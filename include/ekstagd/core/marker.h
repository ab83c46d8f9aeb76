/*
 * The text of the ownership marker. Format 2 is written, and format 1 is read too. docs/ownership.md has the layout.
 *
 * The origin is the hash of "TYPE REGION NAME SNAPSHOT", with each space even where a part is empty. TYPE is as in the
 * log. NAME is the id of an Auto Scaling group, a load balancer or a log group, or the cluster of a persistent volume
 * or a snapshot. SNAPSHOT is the one that a volume was made from. Where a persistent volume was a node's disk, TYPE
 * stays "volumes".
 *
 * A check is "AAAA" where the value is not ours. Each list in turn takes as many checks as fit in 255 characters. If it
 * gets only n, key number i is XORed into check number i mod n.
 *
 * On the Auto Scaling group "workers" in eu-west-1, owning Name=gpu with the launch flag and team=ml without it gives
 * "2:H423NHVI:yosi0.INAPSvqO".
 */
#pragma once

#include "ekstagd/core/tagset.h"

#include <stdint.h>

#define MARKER_KEY_PREFIX "ekstagd:owner:"
#define MARKER_KEY_SIZE (sizeof MARKER_KEY_PREFIX + 32)
#define MARKER_HASH_LENGTH 5
#define MARKER_HASH_LIMIT (TAG_LIMIT - 1)
#define MARKER_ORIGIN_LENGTH 3
#define MARKER_VALUE_SIZE TAG_VALUE_LIMIT /* with its NUL, since a load balancer takes one character fewer */

struct key_hash {
    char text[MARKER_HASH_LENGTH];
};

/* What a marker was written for. On any other resource it is a copy. */
struct marker_origin {
    char text[MARKER_ORIGIN_LENGTH];
    bool is_asg;
};

/* In the order in which they are given checks. */
enum marker_list {
    LIST_COVERING, /* may hide a launch template's tag: the launch-flagged, and on a node those that we did not add */
    LIST_PLAIN,
    LIST_HINTED,   /* an Auto Scaling group's, from `hints` */
    LIST_WITHHELD, /* an Auto Scaling group's, without the launch flag since an instance refused the value */
    LIST_COUNT,
    LIST_NONE = LIST_COUNT,
};

enum marker_form {
    MARKER_MALFORMED, /* lists nothing */
    MARKER_KEYS_ONLY, /* format 1, whose keys are all plain */
    MARKER_CURRENT,
    MARKER_NEWER, /* written by a later release; lists nothing */
};

/* Borrows from the text. */
struct marker {
    enum marker_form form;
    struct marker_origin origin;
    struct {
        const char *hashes, *checks;
        size_t count, check_count;
    } lists[LIST_COUNT];
};

struct marker_entry {
    struct key_hash hash;
    enum marker_list list;
    uint32_t check; /* 0 if the tag is absent, or its value is not ours */
};

struct key_hash marker_hash(const char *key);
int key_hash_compare(const void *left, const void *right);
uint32_t marker_check(const char *key, const char *value);
struct marker_origin marker_origin(const char *description, bool is_asg);

void marker_key(const char *owner, char key[MARKER_KEY_SIZE]);

/* NULL is malformed. */
struct marker marker_parse(const char *value);
bool marker_is_valid(const struct marker *marker);
size_t marker_count(const struct marker *marker);
enum marker_list marker_list_of(const struct marker *marker, struct key_hash hash);

/* The same for a marker that has not been parsed. */
bool marker_lists(const char *value, struct key_hash hash);

/* The keys that are among these tags with the values that were written, as a set for marker_is_among. */
uint64_t marker_verify(const struct marker *marker, const struct tagset *tags);
bool marker_is_among(const struct marker *marker, uint64_t keys, struct key_hash hash);

/* Whether the key has a check to itself, for a value that we wrote, and is not among those keys. */
bool marker_disproves(const struct marker *marker, uint64_t keys, struct key_hash hash);

/* Reorders the entries, of which there are at most MARKER_HASH_LIMIT. Empty if there are none. */
void marker_format(struct marker_origin origin, struct marker_entry *entries, size_t count,
                   char value[MARKER_VALUE_SIZE]);
