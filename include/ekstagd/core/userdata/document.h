/* One YAML document of user data, within limits. Aliases are shared, never expanded. */
#pragma once

#include "ekstagd/core/userdata/reader.h"

#include <yaml.h>

#define DOCUMENT_EVENT_LIMIT 10000
#define DOCUMENT_ALIAS_LIMIT 64 /* anchors and aliases together */

/* Zero-initialise it. A lookup that finds the wrong shape refuses the user data. */
struct document {
    struct reader *reader;
    yaml_document_t yaml;
    bool *passed_over; /* for each node */
};

/* The root, or NULL if it is empty or refused. Call document_done either way. */
const yaml_node_t *document_load(struct document *document, struct reader *reader, const char *text);

/* Wipes the text. */
void document_done(struct document *document);

/* These take NULL for a node, and give NULL for what is absent or refused. A null is an empty map or list. */
const yaml_node_t *document_get(struct document *document, const yaml_node_t *map, const char *key);
const yaml_node_t *document_item(struct document *document, const yaml_node_t *list, size_t index);

/* Empty for what is absent, null or refused. */
const char *document_text(struct document *document, const yaml_node_t *scalar);

/* Counts bytes of script that were made from the document. False, having refused it, once they are too many. */
MUST_USE bool document_charge(struct document *document, size_t length);

/* Hides a map's value, and its key, from document_notice: it has been understood. Takes NULL. */
void document_pass_over(struct document *document, const yaml_node_t *value);

/* Shows every other scalar to `notice`. */
void document_notice(struct document *document, void (*notice)(struct reader *, const char *));
