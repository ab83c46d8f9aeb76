#include "ekstagd/config/mapped_tags.h"

#include "ekstagd/config/fields.h"

static bool read_sources(const struct node *map, struct mapped_tag *tag, struct error *error)
{
    const struct node *list = node_get(map, "from");
    if (list && !field_expect(list, "from", NODE_LIST, error))
        return false;
    if (!list || list->items.len == 0)
        return node_fail(list ? list : map, error, "%.140s: \"from\" must name a source; a fixed tag is an extra tag",
                         tag->key);
    VEC_EACH (item, &list->items) {
        if ((*item)->type == NODE_MAP)
            return node_fail(*item, error, "from: write a source with no space after its colon, as in \"tag:team\"");
        if (!field_expect(*item, "from", NODE_SCALAR, error))
            return false;
        if (!value_check_name((*item)->text, error))
            return field_blame(*item, "from", error);
        if (!mapped_tag_add_source(tag, (*item)->text))
            return node_fail(*item, error,
                             "from: \"%.140s\" is no source; use tag:KEY, label:KEY, cluster_tag:KEY, "
                             "resource_tag:KEY or namespace",
                             (*item)->text);
    }
    return true;
}

static int compare_places(const void *left, const void *right)
{
    const struct node *a = ((const struct node_pair *)left)->key, *b = ((const struct node_pair *)right)->key;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

static bool read_value(const struct node *map, const struct node *glob, struct mapped_value *entry, struct error *error)
{
    entry->glob = xstrdup(glob->text);
    return (value_check_printable(entry->glob, error) || field_blame(glob, "a key of values", error)) &&
           field_text(map, entry->glob, value_check_template, &entry->value, error);
}

static bool read_values(const struct node *map, struct mapped_tag *tag, struct error *error)
{
    const struct node *values = field_section(map, "values");
    if (!values)
        return true;
    if (!field_expect(values, "values", NODE_MAP, error))
        return false;

    /* The first match wins, and a tree keeps its keys sorted. */
    VEC(struct node_pair) pairs = {0};
    VEC_EACH (pair, &values->pairs)
        *VEC_PUSH(&pairs) = *pair;
    VEC_SORT(&pairs, compare_places);
    bool valid = true;
    VEC_EACH (pair, &pairs)
        valid = valid && read_value(values, pair->key, VEC_PUSH(&tag->values), error);
    VEC_FREE(&pairs);
    return valid;
}

static bool read_mapped_tag(const struct node_pair *pair, struct mapped_tag *tag, struct error *error)
{
    static const char *const keys[] = {"from", "values", "default", "propagate_at_launch", NULL};
    const struct node *map = pair->value;
    tag->key = xstrdup(pair->key->text);
    tag->origin = field_origin(pair->key);
    if (!value_check_name(tag->key, error))
        return field_blame(pair->key, "a key of mapped_tags", error);
    return node_is_null(map) ||
           (field_expect_map(map, tag->key, keys, error) && read_sources(map, tag, error) &&
            read_values(map, tag, error) && field_text(map, "default", value_check_template, &tag->fallback, error) &&
            field_boolean(map, "propagate_at_launch", &tag->launch, error));
}

bool mapped_tags_read(const struct node *map, struct policy_layer *layer, struct error *error)
{
    const struct node *tags = field_section(map, "mapped_tags");
    if (!tags)
        return true;
    if (!field_expect(tags, "mapped_tags", NODE_MAP, error))
        return false;
    VEC_EACH (pair, &tags->pairs)
        if (!read_mapped_tag(pair, VEC_PUSH(&layer->mapped_tags), error))
            return false;
    return true;
}
