#include "ekstagd/aws/xml.h"

#include "ekstagd/base/buf.h"
#include "ekstagd/io/wiping.h"

#include <expat.h>
#include <stdint.h>
#include <string.h>

#define DEPTH_LIMIT 32
#define SLICE (1 << 17)

struct level {
    const struct xml_node *node;
    uint32_t seen; /* a bit for each of its children */
};

struct reader {
    XML_Parser parser;
    struct level levels[DEPTH_LIMIT + 1]; /* the first stands for the document */
    size_t depth;                         /* of the innermost element that matched */
    size_t skipped;                       /* how many elements are open inside that one */
    struct buf text;
    void *context;
    struct error *error;
    bool failed;
};

static void reject(struct reader *reader, const char *problem, const char *name)
{
    error_set(reader->error, "%s <%s>", problem, name);
    reader->failed = true;
    XML_StopParser(reader->parser, XML_FALSE);
}

static const struct xml_node *find_child(const struct xml_node *parent, const char *name)
{
    for (const struct xml_node *child = parent->children; child && child->name; child++)
        if (child->name[0] == name[0] && strcmp(child->name, name) == 0)
            return child;
    return NULL;
}

static void open_unknown(struct reader *reader, const struct xml_node *parent)
{
    if (reader->depth == 0)
        reject(reader, "the root is not", parent->children->name);
    else if (parent->has_text || (parent->children && parent->children->repeats))
        reject(reader, "a stray element in", parent->name);
    else
        reader->skipped++;
}

static void on_open(void *context, const char *name, UNUSED const char **attributes)
{
    struct reader *reader = context;
    struct level *level = &reader->levels[reader->depth];
    if (reader->depth + reader->skipped == DEPTH_LIMIT) {
        reject(reader, "nesting too deep in", level->node->name);
        return;
    }
    const struct xml_node *node = reader->skipped ? NULL : find_child(level->node, name);
    if (!node) {
        open_unknown(reader, level->node);
        return;
    }
    uint32_t bit = UINT32_C(1) << (node - level->node->children);
    if ((level->seen & bit) && !node->repeats) {
        reject(reader, "more than one", node->name);
        return;
    }
    level->seen |= bit;
    reader->levels[++reader->depth] = (struct level){.node = node};
}

static void on_text(void *context, const char *text, int length)
{
    struct reader *reader = context;
    const struct xml_node *node = reader->levels[reader->depth].node;
    if (reader->skipped || reader->failed)
        return;
    if (node->has_text)
        buf_append(&reader->text, text, (size_t)length);
    for (int i = 0; node->children && i < length && !reader->failed; i++)
        if ((unsigned char)text[i] > ' ')
            reject(reader, "stray text in", node->name);
}

static const struct xml_node *find_missing(const struct level *level)
{
    const struct xml_node *children = level->node->children;
    for (unsigned i = 0; children && children[i].name; i++)
        if (children[i].required && !(level->seen >> i & 1))
            return &children[i];
    return NULL;
}

static void on_close(void *context, UNUSED const char *name)
{
    struct reader *reader = context;
    /* expat reports the end of an empty element even after it was told to stop. */
    if (reader->failed)
        return;
    if (reader->skipped) {
        reader->skipped--;
        return;
    }
    const struct level *level = &reader->levels[reader->depth--];
    const struct xml_node *node = level->node, *missing = find_missing(level);
    if (node->has_text) {
        str_replace((char **)((char *)reader->context + node->text_offset), buf_str(&reader->text));
        buf_clear(&reader->text);
    }
    if (missing)
        reject(reader, "no", missing->name);
    else if (node->end && !node->end(reader->context))
        reject(reader, "a malformed", node->name);
}

static void on_doctype(void *context, UNUSED const char *name, UNUSED const char *system_id,
                       UNUSED const char *public_id, UNUSED int has_subset)
{
    reject(context, "a forbidden", "!DOCTYPE");
}

/* In slices, since expat copies all that it is given. */
static bool feed(XML_Parser parser, const char *document, size_t length)
{
    for (; length > SLICE; document += SLICE, length -= SLICE)
        if (XML_Parse(parser, document, SLICE, XML_FALSE) != XML_STATUS_OK)
            return false;
    return XML_Parse(parser, document, (int)length, XML_TRUE) == XML_STATUS_OK;
}

bool xml_read(const char *document, size_t length, const struct xml_node *roots, void *context, struct error *error)
{
    static const XML_Memory_Handling_Suite memory = {xmalloc, wiping_realloc, wiping_free};
    const struct xml_node top = {.name = "", .children = roots};
    XML_Parser parser = XML_ParserCreate_MM(NULL, &memory, NULL);
    struct reader reader = {.parser = parser, .levels = {{.node = &top}}, .context = context, .error = error};
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, on_open, on_close);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);

    bool parsed = feed(parser, document, length);
    if (!parsed && !reader.failed)
        error_set(error, "not XML: %s", XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    buf_done(&reader.text);
    return parsed && !reader.failed;
}
