/* One YAML document as a bounded tree, with aliases shared and `<<` already merged. */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/base/error.h"
#include "ekstagd/base/vec.h"

#define TREE_DEPTH_LIMIT 32
#define TREE_NODE_LIMIT 100000 /* once aliases are expanded */
#define TREE_TEXT_LIMIT_MIB 16 /* likewise */

enum node_type {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP,
};

struct node_pair {
    const struct node *key; /* a scalar */
    const struct node *value;
};

struct node {
    enum node_type type;
    const char *path;
    size_t line, column; /* from 1 */
    char *text;          /* of a scalar; it holds no NUL */
    char *typed;         /* the same, with any escapes as they stand in the file */
    bool plain;          /* neither quoted nor tagged */
    bool folded;         /* plain, and joined from several lines */
    VEC(const struct node *) items;
    VEC(struct node_pair) pairs; /* sorted by key, without repeats */
    unsigned levels;             /* of lists and maps, itself included */
};

/* Zero-initialise it. It owns its nodes, which borrow the path. */
struct tree {
    const struct node *root;
    VEC(struct node *) nodes;
};

/* A file with no document is an error, and so is a lookalike that no text should have. Call tree_done either way. */
MUST_USE bool tree_parse(const char *path, const struct buf *content, struct tree *tree, struct error *error);
void tree_done(struct tree *tree);

/* The value under `key`, or NULL. */
const struct node *node_get(const struct node *map, const char *key);

/* Blank is nothing at all after a key's colon; null is an unquoted `null` or `~`. */
bool node_is_blank(const struct node *node);
bool node_is_null(const struct node *node);

/* Sets an error that begins with FILE:LINE:COLUMN, and returns false. */
bool node_fail(const struct node *node, struct error *error, const char *format, ...) PRINTF_LIKE(3, 4);
