#include "ekstagd/config/tree.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/lookalikes.h"

#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <unistr.h>
#include <yaml.h>

#define TAG_DIRECTIVE_LIMIT 32
#define BYTE_ORDER_MARK 0xfeff

/* How much there would be if every alias were written out. */
struct extent {
    size_t nodes, text;
};

struct anchor {
    char *name;
    const struct node *node;
    struct extent extent;
};

struct parser {
    yaml_parser_t yaml;
    yaml_event_t event;
    const char *path;
    const struct buf *content;
    size_t consumed;
    VEC(uint32_t) characters; /* of the content, which a mark's index counts */
    yaml_mark_t last_scalar;  /* where it began */
    struct tree *tree;
    void *anchors; /* a tsearch tree */
    struct extent total;
    struct error *error;
};

bool node_fail(const struct node *node, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    return error_set(error, "%s:%zu:%zu: %s", node->path, node->line, node->column, message);
}

bool node_is_blank(const struct node *node)
{
    return node->plain && str_eq(node->text, "");
}

bool node_is_null(const struct node *node)
{
    return node->plain && (str_eq(node->text, "null") || str_eq(node->text, "~"));
}

static int compare_key_to_pair(const void *key, const void *pair)
{
    return strcmp(key, ((const struct node_pair *)pair)->key->text);
}

const struct node *node_get(const struct node *map, const char *key)
{
    size_t index;
    return VEC_SEARCH(&map->pairs, key, compare_key_to_pair, &index) ? map->pairs.items[index].value : NULL;
}

static struct node place_of(const struct parser *parser, yaml_mark_t mark)
{
    return (struct node){.path = parser->path, .line = mark.line + 1, .column = mark.column + 1};
}

/* For a fault of encoding, libyaml gives only an offset. */
static yaml_mark_t mark_at_offset(const struct buf *content, size_t offset)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < offset && i < content->len; i++) {
        mark.line += content->data[i] == '\n';
        mark.column = content->data[i] == '\n' ? 0 : mark.column + 1;
    }
    return mark;
}

static bool has_too_many_directives(const struct parser *parser)
{
    return parser->yaml.tag_directives.top - parser->yaml.tag_directives.start > TAG_DIRECTIVE_LIMIT;
}

/* libyaml takes quadratic time over %TAG directives, all before its first event. Only its input can stop it. */
static int feed(void *context, unsigned char *buffer, size_t capacity, size_t *length)
{
    struct parser *parser = context;
    *length = MIN(capacity, parser->content->len - parser->consumed);
    memcpy(buffer, buf_str(parser->content) + parser->consumed, *length);
    parser->consumed += *length;
    return !has_too_many_directives(parser);
}

/* libyaml keeps its own decoded text to itself. It has settled on the encoding before its first event. */
static void decode(struct parser *parser)
{
    const uint8_t *bytes = (const uint8_t *)buf_str(parser->content);
    size_t length = parser->content->len, high = parser->yaml.encoding == YAML_UTF16LE_ENCODING;
    for (size_t at = 0; at < length;) {
        bool is_first = at == 0;
        ucs4_t character;
        if (parser->yaml.encoding == YAML_UTF8_ENCODING) {
            at += (size_t)u8_mbtouc(&character, bytes + at, length - at);
        } else {
            uint16_t units[2] = {0};
            for (size_t i = 0; i < 2 && at + 2 * i + 1 < length; i++)
                units[i] = (uint16_t)(bytes[at + 2 * i + high] << 8 | bytes[at + 2 * i + 1 - high]);
            at += 2 * (size_t)u16_mbtouc(&character, units, 2);
        }
        if (!is_first || character != BYTE_ORDER_MARK)
            *VEC_PUSH(&parser->characters) = character;
    }
}

/* The caller frees it. */
static char *excerpt(const struct parser *parser, size_t start, size_t end)
{
    CLEANUP(buf_done) struct buf text = {0};
    for (size_t i = start; i < end && i < parser->characters.len; i++) {
        uint8_t bytes[4];
        buf_append(&text, bytes, (size_t)u8_uctomb(bytes, parser->characters.items[i], sizeof bytes));
    }
    return xstrdup(buf_str(&text));
}

/* A lookalike may upset the parser only lines later, as when it fails to close a quote. */
static bool note_lookalike(const struct parser *parser)
{
    size_t end = parser->yaml.problem_mark.index;
    while (end < parser->characters.len && parser->characters.items[end] != '\n')
        end++;
    AUTO_FREE char *text = excerpt(parser, parser->last_scalar.index, end);
    char *rest = text;
    for (size_t number = parser->last_scalar.line + 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        line[strcspn(line, "#\r")] = '\0';
        struct error note;
        if (!lookalikes_check_line(line + strspn(line, " "), &note))
            return error_set(parser->error, "%s; on line %zu, %s", parser->error->message, number, note.message);
    }
    return false;
}

static bool fail_syntax(const struct parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    if (yaml->error == YAML_MEMORY_ERROR)
        out_of_memory();
    if (has_too_many_directives(parser))
        return error_set(parser->error, "%s:1:1: too many %%TAG directives", parser->path);
    if (yaml->error == YAML_READER_ERROR) {
        struct node place = place_of(parser, mark_at_offset(parser->content, yaml->problem_offset));
        return node_fail(&place, parser->error, "%s; the file must be UTF-8 text", yaml->problem);
    }

    struct node place = place_of(parser, yaml->problem_mark);
    if (!yaml->context) {
        node_fail(&place, parser->error, "not valid YAML: %s%s", yaml->problem,
                  strstr(yaml->problem, "mapping values")
                      ? "; indent this key like the one above it, or put quotes around a value that holds a colon"
                      : "");
        return note_lookalike(parser);
    }
    AUTO_FREE char *upcoming = excerpt(parser, yaml->problem_mark.index, yaml->problem_mark.index + 3);
    const char *advice = "";
    if (strstr(yaml->context, "alias"))
        advice = "; put quotes around a glob that begins with *";
    else if (strstr(yaml->context, "simple key"))
        advice = "; a key needs a colon and then an ordinary space";
    else if (str_eq(upcoming, "```"))
        advice = "; delete the lines with ```, which are Markdown's";
    else if (strstr(yaml->problem, "cannot start any token"))
        advice = "; indent with spaces, not tabs, and put quotes around a value that begins with @, % or `";
    node_fail(&place, parser->error, "not valid YAML: %s %s from line %zu%s", yaml->problem, yaml->context,
              yaml->context_mark.line + 1, advice);
    return note_lookalike(parser);
}

static bool advance(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || fail_syntax(parser);
}

static bool grow(struct parser *parser, const struct node *place, struct extent extent, unsigned depth)
{
    parser->total.nodes += extent.nodes;
    parser->total.text += extent.text;
    if (depth > TREE_DEPTH_LIMIT)
        return node_fail(place, parser->error, "nested more than %d levels deep", TREE_DEPTH_LIMIT);
    if (parser->total.nodes > TREE_NODE_LIMIT)
        return node_fail(place, parser->error, "more than %d nodes once aliases are expanded", TREE_NODE_LIMIT);
    if (parser->total.text > (size_t)TREE_TEXT_LIMIT_MIB << 20)
        return node_fail(place, parser->error, "more than %d MiB of text once aliases are expanded",
                         TREE_TEXT_LIMIT_MIB);
    return true;
}

static int compare_anchors(const void *left, const void *right)
{
    return strcmp(((const struct anchor *)left)->name, ((const struct anchor *)right)->name);
}

static void anchor_free(void *anchor)
{
    free(((struct anchor *)anchor)->name);
    free(anchor);
}

/* Called once the node is complete, so that no alias can form a cycle. A name that is used again takes the new node. */
static void define_anchor(struct parser *parser, const char *name, const struct node *node, struct extent before)
{
    struct anchor *fresh = NEW(struct anchor);
    fresh->name = xstrdup(name);
    struct anchor **slot = tsearch(fresh, &parser->anchors, compare_anchors);
    if (!slot)
        out_of_memory();
    if (*slot != fresh)
        anchor_free(fresh);
    (*slot)->node = node;
    (*slot)->extent = (struct extent){parser->total.nodes - before.nodes, parser->total.text - before.text};
}

static const struct node *parse_alias(struct parser *parser, unsigned depth)
{
    struct node place = place_of(parser, parser->event.start_mark);
    struct anchor wanted = {.name = (char *)parser->event.data.alias.anchor};
    struct anchor **slot = tfind(&wanted, &parser->anchors, compare_anchors);
    if (!slot) {
        node_fail(&place, parser->error,
                  "the alias *%.80s has no complete anchor before it; if it is a glob, put quotes around it",
                  wanted.name);
        return NULL;
    }
    return grow(parser, &place, (*slot)->extent, depth + (*slot)->node->levels) ? (*slot)->node : NULL;
}

/* Pairs are ranked as they are met: the map's own, and then those of each merged map. The lowest rank wins a key. */
struct ranked_pair {
    struct node_pair pair;
    size_t rank;
};

struct ranked_pairs {
    VEC_FIELDS(struct ranked_pair);
};

static void add_ranked(struct ranked_pairs *ranked, struct node_pair pair)
{
    size_t rank = ranked->len;
    *VEC_PUSH(ranked) = (struct ranked_pair){pair, rank};
}

static void ranked_pairs_done(struct ranked_pairs *ranked)
{
    VEC_FREE(ranked);
}

static int compare_ranked(const void *left_item, const void *right_item)
{
    const struct ranked_pair *left = left_item, *right = right_item;
    int order = strcmp(left->pair.key->text, right->pair.key->text);
    return order ? order : (left->rank > right->rank) - (left->rank < right->rank);
}

static bool add_merged(struct ranked_pairs *ranked, const struct node *merge, struct error *error)
{
    bool is_list = merge->type == NODE_LIST;
    for (size_t i = 0; i < (is_list ? merge->items.len : 1); i++) {
        const struct node *map = is_list ? merge->items.items[i] : merge;
        if (map->type != NODE_MAP)
            return node_fail(map, error, "<< takes a map, or a list of maps");
        VEC_EACH (pair, &map->pairs)
            add_ranked(ranked, *pair);
    }
    return true;
}

static bool settle_pairs(struct node *map, struct ranked_pairs *ranked, size_t own, struct error *error)
{
    VEC_SORT(ranked, compare_ranked);
    const struct node *previous = NULL;
    VEC_EACH (item, ranked) {
        if (!previous || !str_eq(previous->text, item->pair.key->text)) {
            *VEC_PUSH(&map->pairs) = item->pair;
            previous = item->pair.key;
        } else if (item->rank < own) {
            return node_fail(item->pair.key, error, "the key \"%.80s\" is repeated; it is first on line %zu",
                             previous->text, previous->line);
        }
    }
    return true;
}

static const struct node *parse_node(struct parser *parser, unsigned depth);

static bool parse_map(struct parser *parser, struct node *map, unsigned depth)
{
    CLEANUP(ranked_pairs_done) struct ranked_pairs ranked = {0};
    const struct node *merge = NULL;
    while (advance(parser)) {
        if (parser->event.type == YAML_MAPPING_END_EVENT) {
            size_t own = ranked.len;
            return (!merge || add_merged(&ranked, merge, parser->error)) &&
                   settle_pairs(map, &ranked, own, parser->error);
        }
        const struct node *key = parse_node(parser, depth);
        if (key && key->type != NODE_SCALAR)
            return node_fail(key, parser->error, "a key must be text");
        if (key && !lookalikes_check(key->typed, !key->plain, ROLE_NAME, parser->error))
            return node_fail(key, parser->error, "%s", parser->error->message);
        const struct node *value = key && advance(parser) ? parse_node(parser, depth) : NULL;
        if (!value)
            return false;

        if (!key->plain || !str_eq(key->text, "<<"))
            add_ranked(&ranked, (struct node_pair){key, value});
        else if (merge)
            return node_fail(key, parser->error, "the key \"<<\" is repeated; give it a list of maps");
        else
            merge = value;
    }
    return false;
}

static bool parse_list(struct parser *parser, struct node *list, unsigned depth)
{
    while (advance(parser)) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        const struct node *item = parse_node(parser, depth);
        if (!item)
            return false;
        *VEC_PUSH(&list->items) = item;
    }
    return false;
}

static bool parse_collection(struct parser *parser, struct node *node, unsigned depth)
{
    if (!grow(parser, node, (struct extent){.nodes = 1}, depth) ||
        !(node->type == NODE_MAP ? parse_map(parser, node, depth) : parse_list(parser, node, depth)))
        return false;
    VEC_EACH (item, &node->items)
        if ((*item)->levels > node->levels)
            node->levels = (*item)->levels;
    VEC_EACH (pair, &node->pairs)
        if (pair->value->levels > node->levels)
            node->levels = pair->value->levels;
    node->levels++;
    return true;
}

/* Only double quotes can hold escapes. The event also covers the anchor, if there is one. */
static char *as_typed(const struct parser *parser, const char *text)
{
    const yaml_event_t *event = &parser->event;
    if (event->data.scalar.style != YAML_DOUBLE_QUOTED_SCALAR_STYLE)
        return xstrdup(text);
    AUTO_FREE char *whole = excerpt(parser, event->start_mark.index, event->end_mark.index - 1);
    const char *quote = strchr(whole, '"');
    return xstrdup(quote ? quote + 1 : text);
}

static bool parse_scalar(struct parser *parser, struct node *node)
{
    const char *text = (const char *)parser->event.data.scalar.value;
    size_t length = parser->event.data.scalar.length;
    if (memchr(text, '\0', length))
        return node_fail(node, parser->error, "text cannot hold a NUL character");
    node->text = xstrndup(text, length);
    node->plain = parser->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !parser->event.data.scalar.tag;
    node->typed = as_typed(parser, node->text);
    node->folded =
        node->plain && strchr(node->text, ' ') && parser->event.end_mark.line > parser->event.start_mark.line;
    parser->last_scalar = parser->event.start_mark;
    if (!lookalikes_check(node->typed, !node->plain, ROLE_VALUE, parser->error))
        return node_fail(node, parser->error, "%s", parser->error->message);
    return grow(parser, node, (struct extent){1, length}, 0);
}

/* Reads the node that the current event begins. `depth` counts the lists and maps around it. */
static const struct node *parse_node(struct parser *parser, unsigned depth)
{
    const yaml_event_t *event = &parser->event;
    if (event->type == YAML_ALIAS_EVENT)
        return parse_alias(parser, depth);

    struct node *node = NEW(struct node);
    *node = place_of(parser, event->start_mark);
    *VEC_PUSH(&parser->tree->nodes) = node;

    const yaml_char_t *anchor_name = event->data.scalar.anchor, *tag = event->data.scalar.tag;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->type = NODE_LIST;
        anchor_name = event->data.sequence_start.anchor;
        tag = event->data.sequence_start.tag;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        node->type = NODE_MAP;
        anchor_name = event->data.mapping_start.anchor;
        tag = event->data.mapping_start.tag;
    }
    if (tag && !(node->type == NODE_SCALAR && str_eq((const char *)tag, YAML_STR_TAG))) {
        node_fail(node, parser->error,
                  "the YAML tag \"%.80s\" is not supported; put quotes around text that begins with !", tag);
        return NULL;
    }

    AUTO_FREE char *anchor = xstrdup((const char *)anchor_name);
    struct extent before = parser->total;
    if (!(node->type == NODE_SCALAR ? parse_scalar(parser, node) : parse_collection(parser, node, depth + 1)))
        return NULL;
    if (anchor)
        define_anchor(parser, anchor, node, before);
    return node;
}

/* A document with nothing in it, as a stray "---" makes, is passed over. */
static bool parse_stream(struct parser *parser)
{
    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_START_EVENT)
            decode(parser);
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return parser->tree->root || error_set(parser->error, "%s:1:1: the file is empty", parser->path);
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;

        struct node start = place_of(parser, parser->event.start_mark);
        const struct node *root = advance(parser) ? parse_node(parser, 0) : NULL;
        if (!root)
            return false;
        if (node_is_blank(root))
            continue;
        if (parser->tree->root)
            return node_fail(&start, parser->error, "a second document begins here; the file must hold only one");
        parser->tree->root = root;
    }
    return false;
}

bool tree_parse(const char *path, const struct buf *content, struct tree *tree, struct error *error)
{
    struct parser parser = {.path = path, .content = content, .tree = tree, .error = error};
    if (!yaml_parser_initialize(&parser.yaml))
        out_of_memory();
    yaml_parser_set_input(&parser.yaml, feed, &parser);
    bool parsed = parse_stream(&parser);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    VEC_FREE(&parser.characters);
    tdestroy(parser.anchors, anchor_free);
    return parsed;
}

void tree_done(struct tree *tree)
{
    VEC_EACH (node, &tree->nodes) {
        free((*node)->text);
        free((*node)->typed);
        VEC_FREE(&(*node)->items);
        VEC_FREE(&(*node)->pairs);
        free(*node);
    }
    VEC_FREE(&tree->nodes);
    tree->root = NULL;
}
