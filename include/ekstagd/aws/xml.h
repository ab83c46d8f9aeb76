/*
 * A streaming XML reader, steered by a constant tree of the elements that matter. An element matches only at its whole
 * path, in any order among its siblings, and the others are skipped. A DOCTYPE and deep nesting are refused.
 *
 *     static const struct xml_node tag[] = {{"key", XML_TEXT(struct reader, key), .required = true}, {0}};
 *     static const struct xml_node tags[] = {{"item", .children = tag, .repeats = true, .end = add_tag}, {0}};
 *     static const struct xml_node root[] = {{"tagSet", .children = tags}, {0}};
 */
#pragma once

#include "ekstagd/base/error.h"

/* Keeps the element's text in a `char *` member of the context, which owns it. What was there is freed. */
#define XML_TEXT(type, member) .has_text = true, .text_offset = offsetof(type, member)

struct xml_node {
    const char *name;
    const struct xml_node *children; /* at most 32, then {0}; such an element may hold no text */
    bool (*end)(void *context);      /* runs when the element closes; false rejects the document */
    size_t text_offset;
    bool has_text; /* such an element may hold no element */
    bool required; /* wherever its parent occurs */
    bool repeats;  /* the item of a list: its parent may hold nothing else. Any other element may occur once */
};

/* The root must be one of `roots`, which ends in {0}. An error never quotes the document. */
MUST_USE bool xml_read(const char *document, size_t length, const struct xml_node *roots, void *context,
                       struct error *error);
