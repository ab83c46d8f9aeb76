#include "ekstagd/config/mapped_tags.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/fields.h"
#include "ekstagd/config/lookalikes.h"
#include "ekstagd/config/misplaced.h"

/* Four times what a resource holds. It bounds the search for cycles. */
#define MOST_MAPPED_TAGS 200

#include <string.h>

static bool holds_another_source(const char *typed)
{
    for (const char *space = typed; (space = strpbrk(space, " ,")); space++) {
        if (str_after(space + 1, LOOKUP_HEAD))
            return true;
        for (enum mapped_from from = 0; from < FROM_COUNT; from++)
            if (strchr(mapped_source_head(from), ':') && str_after(space + 1, mapped_source_head(from)))
                return true;
    }
    return false;
}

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
        if (!field_check(*item, "from", value_check_name, error))
            return false;
        if (!lookalikes_check_source((*item)->typed, error))
            return field_blame(*item, "from", error);
        if (holds_another_source((*item)->typed))
            return node_fail(*item, error,
                             "from: \"%.140s\" is two sources in one; put a comma between them, outside any quotes",
                             (*item)->text);
        if (!mapped_tag_add_source(tag, (*item)->text))
            return node_fail(*item, error,
                             "from: \"%.140s\" is no source; use tag:KEY, label:KEY, cluster_tag:KEY, "
                             "resource_tag:KEY, key:KEY, lookup:KEY, parent, namespace, namespace_label:KEY, "
                             "namespace_annotation:KEY, object_label:KEY or object_annotation:KEY",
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
        valid = valid && misplaced_check_value(pair, map, mapped_tag_reads(tag) & FROM_BIT(FROM_NAMESPACE), error) &&
                read_value(values, pair->key, VEC_PUSH(&tag->values), error);
    VEC_FREE(&pairs);
    return valid;
}

static bool check_lookups(const struct node *map, const struct mapped_tag *tag, struct error *error)
{
    VEC_EACH (source, &tag->sources)
        if (source->is_lookup && tag->values.len == 0)
            return node_fail(node_get(map, "from"), error, "from: \"%.140s\" needs \"values\" to look in",
                             source->spelling);
    return true;
}

static bool read_allowed(const struct node *map, struct mapped_tag *tag, struct error *error)
{
    const struct node *list = node_get(map, "allowed");
    return field_list(map, "allowed", value_check_name, &tag->allowed, error) &&
           (!list || tag->allowed.len > 0 ||
            node_fail(list, error, "allowed: the list is empty; leave it out to allow any value"));
}

static bool read_mapped_tag(const struct node_pair *pair, struct mapped_tag *tag, struct error *error)
{
    static const char *const keys[] = {
        "from", "values", "allowed", "default", "ignore_case", "on_conflict", "propagate_at_launch", NULL};
    const struct node *map = pair->value;
    tag->key = xstrdup(pair->key->text);
    tag->origin = field_origin(pair->key);
    if (!value_check_name(tag->key, error))
        return field_blame(pair->key, "a key of mapped_tags", error);
    return node_is_null(map) ||
           (misplaced_check_mapped_tag(pair, error) && field_expect_map(map, tag->key, keys, error) &&
            read_sources(map, tag, error) && read_values(map, tag, error) && check_lookups(map, tag, error) &&
            field_text(map, "default", value_check_template, &tag->fallback, error) && read_allowed(map, tag, error) &&
            field_boolean(map, "ignore_case", &tag->ignores_case, error) &&
            field_on_conflict(map, &tag->on_conflict, error) &&
            field_boolean(map, "propagate_at_launch", &tag->launch, error));
}

bool mapped_tags_read(const struct node *map, struct policy_layer *layer, struct error *error)
{
    const struct node *tags = field_section(map, "mapped_tags");
    if (!tags)
        return true;
    if (!field_expect(tags, "mapped_tags", NODE_MAP, error))
        return false;
    if (tags->pairs.len > MOST_MAPPED_TAGS)
        return node_fail(tags, error, "mapped_tags: more than %d keys", MOST_MAPPED_TAGS);
    VEC_EACH (pair, &tags->pairs)
        if (!read_mapped_tag(pair, VEC_PUSH(&layer->mapped_tags), error))
            return false;
    return true;
}

struct visit {
    const struct mapped_tag *tag;
    enum {
        UNSEEN,
        ON_THE_WAY,
        CLEARED
    } state;
};

struct walk {
    VEC_FIELDS(struct visit);
};

static void lay_over(struct walk *walk, const struct policy_layer *layer)
{
    VEC_EACH (tag, &layer->mapped_tags) {
        struct visit *slot = NULL;
        VEC_EACH (visit, walk)
            slot = str_eq(visit->tag->key, tag->key) ? visit : slot;
        (slot ? slot : VEC_PUSH(walk))->tag = tag;
    }
}

static bool walk_from(const struct walk *walk, struct visit *visit, struct error *error)
{
    const struct mapped_tag *tag = visit->tag;
    visit->state = ON_THE_WAY;
    VEC_EACH (source, &tag->sources) {
        for (struct visit *next = walk->items; source->from == FROM_KEY && next < walk->items + walk->len; next++) {
            if (next->state == CLEARED || !mapped_source_names(tag, source, next->tag->key))
                continue;
            if (next->state == ON_THE_WAY)
                return error_set(error, "%s: %.140s: \"%.140s\" closes a cycle, so no key in it could get a value",
                                 tag->origin, tag->key, source->spelling);
            if (!walk_from(walk, next, error))
                return false;
        }
    }
    visit->state = CLEARED;
    return true;
}

static bool may_overlap(const char *left, const char *right)
{
    return !left || !right || glob_may_overlap(left, right);
}

static bool may_share_a_group(const struct policy_layer *left, const struct policy_layer *right)
{
    return left->kind == right->kind && may_overlap(left->account_glob, right->account_glob) &&
           may_overlap(left->region_glob, right->region_glob) && may_overlap(left->cluster_glob, right->cluster_glob) &&
           may_overlap(left->name_glob, right->name_glob);
}

/* `last` over `defaults`; with `between`, also over the earlier rules that a group of its may match. */
static bool check_layers(const struct policy_rules *rules, const struct policy_layer *last, bool between,
                         struct error *error)
{
    struct walk walk = {0};
    lay_over(&walk, &rules->defaults);
    for (const struct policy_layer *rule = rules->groups.items; between && rule < last; rule++)
        if (may_share_a_group(rule, last))
            lay_over(&walk, rule);
    lay_over(&walk, last);
    bool valid = true;
    VEC_EACH (visit, &walk)
        valid = valid && (visit->state == CLEARED || walk_from(&walk, visit, error));
    VEC_FREE(&walk);
    return valid;
}

static bool follows_a_key(const struct policy_layer *layer)
{
    VEC_EACH (tag, &layer->mapped_tags)
        if (mapped_tag_reads(tag) & FROM_BIT(FROM_KEY))
            return true;
    return false;
}

bool mapped_tags_check_cycles(const struct policy_rules *rules, struct error *error)
{
    bool valid = !follows_a_key(&rules->defaults) || check_layers(rules, &rules->defaults, false, error);
    VEC_EACH (rule, &rules->groups)
        valid = valid && (!follows_a_key(rule) ||
                          (check_layers(rules, rule, false, error) && check_layers(rules, rule, true, error)));
    return valid;
}
