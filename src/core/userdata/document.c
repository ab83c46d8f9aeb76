#include "ekstagd/core/userdata/document.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/userdata/scan.h"

static void open_parser(yaml_parser_t *parser, const char *text)
{
    require_memory(yaml_parser_initialize(parser));
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
}

static void close_parser(yaml_parser_t *parser)
{
    require_memory(parser->error != YAML_MEMORY_ERROR);
    explicit_bzero(parser->raw_buffer.start, (size_t)(parser->raw_buffer.end - parser->raw_buffer.start));
    explicit_bzero(parser->buffer.start, (size_t)(parser->buffer.end - parser->buffer.start));
    yaml_parser_delete(parser);
}

struct extent {
    size_t events, depth, aliases, documents;
    bool has_nul;
};

static void measure(struct extent *extent, yaml_event_t *event)
{
    extent->events++;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        extent->aliases += event->data.scalar.anchor != NULL;
        extent->documents += extent->depth == 0 && event->data.scalar.length > 0;
        extent->has_nul |= strlen((const char *)event->data.scalar.value) != event->data.scalar.length;
        explicit_bzero(event->data.scalar.value, event->data.scalar.length);
        break;
    case YAML_SEQUENCE_START_EVENT:
        extent->aliases += event->data.sequence_start.anchor != NULL;
        extent->documents += extent->depth++ == 0;
        break;
    case YAML_MAPPING_START_EVENT:
        extent->aliases += event->data.mapping_start.anchor != NULL;
        extent->documents += extent->depth++ == 0;
        break;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        extent->depth--;
        break;
    default:
        extent->aliases += event->type == YAML_ALIAS_EVENT;
    }
}

/* libyaml's loader has no limits, and takes quadratic time over depth, anchors and %TAG directives. */
static const char *find_objection(const char *text)
{
    static const char too_complex[] = "its YAML is too large or too deep, or has too many aliases";
    if (strstr(text, "%TAG"))
        return "its YAML has a %TAG directive";

    yaml_parser_t parser;
    open_parser(&parser, text);
    struct extent extent = {0};
    const char *objection = NULL;
    for (bool more = true; more && !objection;) {
        yaml_event_t event;
        bool valid = yaml_parser_parse(&parser, &event);
        measure(&extent, &event);
        more = event.type != YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
        if (!valid || extent.has_nul)
            objection = "its YAML is not valid";
        else if (extent.documents > 1)
            objection = "its YAML holds several documents";
        else if (extent.events > DOCUMENT_EVENT_LIMIT || extent.depth > NESTING_LIMIT ||
                 extent.aliases > DOCUMENT_ALIAS_LIMIT)
            objection = too_complex;
    }
    close_parser(&parser);
    return objection;
}

const yaml_node_t *document_load(struct document *document, struct reader *reader, const char *text)
{
    document->reader = reader;
    const char *objection = find_objection(text);
    if (!objection) {
        yaml_parser_t parser;
        open_parser(&parser, text);
        if (!yaml_parser_load(&parser, &document->yaml))
            objection = "its YAML has an alias or an anchor that is not valid";
        close_parser(&parser);
    }
    if (objection)
        reader_refuse(reader, objection);
    document->passed_over = xcalloc((size_t)(document->yaml.nodes.top - document->yaml.nodes.start) + 1, sizeof(bool));
    return yaml_document_get_root_node(&document->yaml);
}

void document_done(struct document *document)
{
    for (yaml_node_t *node = document->yaml.nodes.start; node != document->yaml.nodes.top; node++)
        if (node->type == YAML_SCALAR_NODE)
            explicit_bzero(node->data.scalar.value, node->data.scalar.length);
    yaml_document_delete(&document->yaml);
    free(document->passed_over);
}

static bool is_present(struct document *document, const yaml_node_t *node, yaml_node_type_t type)
{
    static const char *const nulls[] = {"", "~", "null", NULL};
    if (!node || (node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                  is_one_of((const char *)node->data.scalar.value, nulls)))
        return false;
    if (node->type == type)
        return true;
    return reader_refuse(document->reader, "its YAML has a value of the wrong type");
}

const char *document_text(struct document *document, const yaml_node_t *scalar)
{
    return is_present(document, scalar, YAML_SCALAR_NODE) ? (const char *)scalar->data.scalar.value : "";
}

const yaml_node_t *document_get(struct document *document, const yaml_node_t *map, const char *key)
{
    const yaml_node_t *found = NULL;
    if (!is_present(document, map, YAML_MAPPING_NODE))
        return NULL;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top; pair++) {
        const char *name = document_text(document, yaml_document_get_node(&document->yaml, pair->key));
        if (str_eq(name, "<<") || (found && str_eq(name, key)))
            reader_refuse(document->reader, "its YAML repeats a key, or merges with <<");
        else if (str_eq(name, key))
            found = yaml_document_get_node(&document->yaml, pair->value);
    }
    return found;
}

const yaml_node_t *document_item(struct document *document, const yaml_node_t *list, size_t index)
{
    if (!is_present(document, list, YAML_SEQUENCE_NODE) ||
        index >= (size_t)(list->data.sequence.items.top - list->data.sequence.items.start))
        return NULL;
    return yaml_document_get_node(&document->yaml, list->data.sequence.items.start[index]);
}

bool document_charge(struct document *document, size_t length)
{
    document->reader->scripted += length;
    if (document->reader->scripted <= USERDATA_SIZE_LIMIT)
        return true;
    return reader_refuse(document->reader, "its YAML is too large once aliases are expanded");
}

void document_pass_over(struct document *document, const yaml_node_t *value)
{
    if (value)
        document->passed_over[value - document->yaml.nodes.start] = true;
}

void document_notice(struct document *document, void (*notice)(struct reader *, const char *))
{
    const yaml_node_t *first = document->yaml.nodes.start, *end = document->yaml.nodes.top;
    for (const yaml_node_t *map = first; map != end; map++)
        if (map->type == YAML_MAPPING_NODE)
            for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
                 pair++)
                document->passed_over[pair->key - 1] |= document->passed_over[pair->value - 1];
    for (const yaml_node_t *node = first; node != end; node++)
        if (node->type == YAML_SCALAR_NODE && !document->passed_over[node - first])
            notice(document->reader, (const char *)node->data.scalar.value);
}
