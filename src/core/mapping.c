#include "ekstagd/core/mapping.h"

#include "ekstagd/base/text.h"

const char *mapped_source_head(enum mapped_from from)
{
    static const char *const heads[FROM_COUNT] = {
        [FROM_TAG] = "tag:",
        [FROM_LABEL] = "label:",
        [FROM_CLUSTER_TAG] = "cluster_tag:",
        [FROM_RESOURCE_TAG] = "resource_tag:",
        [FROM_NAMESPACE_LABEL] = "namespace_label:",
        [FROM_NAMESPACE_ANNOTATION] = "namespace_annotation:",
        [FROM_OBJECT_LABEL] = "object_label:",
        [FROM_OBJECT_ANNOTATION] = "object_annotation:",
        [FROM_NAMESPACE] = "namespace",
        [FROM_PARENT_TAG] = "parent",
        [FROM_KEY] = "key:",
    };
    return heads[from];
}

bool mapped_tag_add_source(struct mapped_tag *tag, const char *spelling)
{
    bool is_lookup = str_after(spelling, LOOKUP_HEAD);
    for (enum mapped_from from = 0; from < FROM_COUNT; from++) {
        const char *key = str_after(spelling, is_lookup && from == FROM_KEY ? LOOKUP_HEAD : mapped_source_head(from));
        if (key && (*key == '\0') == (from == FROM_NAMESPACE || from == FROM_PARENT_TAG)) {
            char *copy = xstrdup(spelling);
            *VEC_PUSH(&tag->sources) = (struct mapped_source){from, copy, copy + (key - spelling), is_lookup};
            return true;
        }
    }
    return false;
}

unsigned mapped_tag_reads(const struct mapped_tag *tag)
{
    unsigned reads = tag->fallback && tag->sources.len > 0 ? FROM_DEFAULT : 0;
    VEC_EACH (source, &tag->sources)
        reads |= FROM_BIT(source->from);
    return reads;
}

char *mapped_tag_describe(const struct mapped_tag *tag)
{
    struct buf text = {0};
    VEC_EACH (source, &tag->sources)
        buf_printf(&text, "%s%s", text.len ? ", " : "", source->spelling);
    if (tag->origin)
        buf_printf(&text, " (%s)", tag->origin);
    return buf_take(&text);
}

const struct mapped_source *mapped_tag_source(const struct mapped_tag *tag, enum mapped_from from)
{
    VEC_EACH (source, &tag->sources)
        if (source->from == from)
            return source;
    return NULL;
}

void mapped_tag_done(struct mapped_tag *tag)
{
    free(tag->key);
    VEC_EACH (source, &tag->sources)
        free(source->spelling);
    VEC_FREE(&tag->sources);
    VEC_EACH (entry, &tag->values) {
        free(entry->glob);
        free(entry->value);
    }
    VEC_FREE(&tag->values);
    strvec_done(&tag->allowed);
    free(tag->fallback);
    free(tag->origin);
}

void key_outcomes_done(struct key_outcomes *keys)
{
    tagset_done(&keys->tags);
    tagset_done(&keys->unknown);
    tagset_done(&keys->defaults);
    tagset_done(&keys->own);
    tagset_done(&keys->the_clusters);
    tagset_done(&keys->changing);
    tagset_done(&keys->stale);
}

/* The value of a tag on the resource, if it is ours or, failing `ours`, if it is not. */
static const char *value_in_place(const struct mapping_input *input, const char *key, bool ours)
{
    const struct tagset *tags = input->tags[FROM_RESOURCE_TAG];
    const struct tag *tag = tags ? tagset_find(tags, key) : NULL;
    return tag && tag->remembered == ours ? tag->value : NULL;
}

static const char *value_among(const struct tagset *tags, const char *key)
{
    return tags ? tagset_value(tags, key) : NULL;
}

bool mapped_source_names(const struct mapped_tag *tag, const struct mapped_source *source, const char *key)
{
    if (str_eq(source->key, key))
        return true;
    return tag->ignores_case && !(source->from == FROM_KEY && str_eq(tag->key, key)) &&
           str_eq_in_any_case(source->key, key);
}

static bool names_any(const struct mapped_tag *tag, const struct mapped_source *source, const struct tagset *keys)
{
    VEC_EACH (each, keys)
        if (mapped_source_names(tag, source, each->key))
            return true;
    return false;
}

static bool reads_any_key(const struct mapped_tag *tag, const struct tagset *keys)
{
    VEC_EACH (source, &tag->sources)
        if (source->from == FROM_KEY && names_any(tag, source, keys))
            return true;
    return false;
}

bool mapped_tag_allows(const struct mapped_tag *tag, const char *value)
{
    return tag->allowed.len == 0 || glob_match_any(&tag->allowed, value);
}

bool mapped_tag_defaults_to(const struct mapped_tag *tag, const struct placeholders *placeholders, const char *value)
{
    CLEANUP(buf_done) struct buf text = {0};
    return tag->fallback && placeholders_expand(tag->fallback, placeholders, &text) && str_eq(buf_str(&text), value);
}

bool mapping_text(struct mapping mapping, const struct placeholders *placeholders, struct buf *out)
{
    if (mapping.outcome != MAPPED_COPY && mapping.outcome != MAPPED_FALLBACK)
        return placeholders_expand(mapping.value, placeholders, out);
    buf_puts(out, mapping.value);
    return true;
}

static bool hides_template(const struct mapped_tag *tag, const struct mapped_source *source, const struct tag *in_place)
{
    return source->from == FROM_RESOURCE_TAG && in_place->remembered && !str_eq(in_place->key, tag->key);
}

bool mapping_reads_hidden_tags(const struct mapped_tag *tag, const struct mapping_input *input)
{
    const struct tagset *tags = input->tags[FROM_RESOURCE_TAG];
    VEC_EACH (source, &tag->sources)
        for (size_t i = 0; i < tags->len; i++)
            if (hides_template(tag, source, &tags->items[i]) && mapped_source_names(tag, source, tags->items[i].key))
                return true;
    return false;
}

static bool is_acceptable(const struct mapped_tag *tag, const struct mapping_input *input, struct mapping mapping)
{
    if (tag->allowed.len == 0 && !input->tag_policy)
        return true;
    CLEANUP(buf_done) struct buf text = {0};
    if (!mapping_text(mapping, &input->placeholders, &text))
        return true;
    const char *value = buf_str(&text);
    return tag_policy_allows(input->tag_policy, tag->key, value) &&
           (mapped_tag_allows(tag, value) ||
            (!mapping.source_key && mapped_tag_defaults_to(tag, &input->placeholders, value)));
}

/* MAPPED_NOTHING if the value is absent, or is to be passed over. */
static struct mapping translate(const struct mapped_tag *tag, const struct mapping_input *input, struct mapping copy)
{
    if (!copy.value || !*copy.value)
        return (struct mapping){0};
    struct mapping mapping = copy;
    for (size_t i = 0; mapping.outcome == MAPPED_COPY && i < tag->values.len; i++) {
        if (glob_match(tag->values.items[i].glob, copy.value)) {
            mapping.outcome = MAPPED_VALUE;
            mapping.value = tag->values.items[i].value;
        }
    }
    if (mapping.outcome == MAPPED_COPY && copy.source->is_lookup)
        return (struct mapping){0};
    mapping.is_the_clusters = copy.source->from == FROM_CLUSTER_TAG;
    return is_acceptable(tag, input, mapping) ? mapping : (struct mapping){.passed_over = true};
}

static struct mapping read_tag(const struct mapped_tag *tag, const struct mapped_source *source,
                               const struct mapping_input *input, const struct tag *found)
{
    const char *value = source->from == FROM_RESOURCE_TAG && found->remembered ? NULL : found->value;
    if (hides_template(tag, source, found)) {
        if (input->hidden_unread)
            return (struct mapping){.outcome = MAPPED_UNKNOWN};
        value = value_among(input->hidden_tags, found->key);
    }
    return translate(tag, input, (struct mapping){MAPPED_COPY, value, source, .source_key = found->key});
}

static struct mapping read_among(const struct mapped_tag *tag, const struct mapped_source *source,
                                 const struct mapping_input *input, const struct tagset *tags)
{
    const struct tag *exact = tags ? tagset_find(tags, source->key) : NULL;
    struct mapping mapping = exact ? read_tag(tag, source, input, exact) : (struct mapping){0};
    for (size_t i = 0; tags && tag->ignores_case && mapping.outcome == MAPPED_NOTHING && i < tags->len; i++) {
        bool passed_over = mapping.passed_over;
        if (mapped_source_names(tag, source, tags->items[i].key))
            mapping = read_tag(tag, source, input, &tags->items[i]);
        mapping.passed_over |= passed_over;
    }
    return mapping;
}

static struct mapping read_key(const struct mapped_tag *tag, const struct mapped_source *source,
                               const struct mapping_input *input)
{
    const struct key_outcomes *keys = input->keys;
    if (!keys || names_any(tag, source, &keys->unknown))
        return (struct mapping){.outcome = MAPPED_UNKNOWN};
    struct mapping mapping = read_among(tag, source, input, &keys->tags);
    if (mapping.source) {
        mapping.follows_default = tagset_find(&keys->defaults, mapping.source_key);
        mapping.is_the_clusters = tagset_find(&keys->the_clusters, mapping.source_key);
        mapping.follows_change = tagset_find(&keys->changing, mapping.source_key);
    }
    return mapping;
}

/* A default was no source's value. */
static struct mapping keep_last_value(const struct mapped_tag *tag, const struct mapped_source *source,
                                      const struct mapping_input *input)
{
    const char *last = value_among(input->last_values, tag->key);
    const struct mapping kept = {MAPPED_COPY, last ? last : value_in_place(input, tag->key, true), source,
                                 .fallback = LAST_VALUE_NAME};
    bool stays =
        kept.value && !mapped_tag_defaults_to(tag, &input->placeholders, kept.value) && is_acceptable(tag, input, kept);
    return stays ? kept : (struct mapping){0};
}

/* A derived key that comes down from the parent changes with the key that it follows, as it does there. */
static struct mapping follow_keys(const struct mapped_tag *tag, const struct mapping_input *input, struct mapping copy)
{
    const char *in_place = value_in_place(input, tag->key, true);
    if (!in_place || str_eq(in_place, copy.value) || !mapped_tag_source(tag, FROM_KEY))
        return copy;
    if (!input->keys || reads_any_key(tag, &input->keys->unknown))
        return (struct mapping){.outcome = MAPPED_UNKNOWN};
    copy.follows_change = reads_any_key(tag, &input->keys->changing);
    return copy;
}

/* The parent's value has been through `values` already, and its default is no source's value. */
static struct mapping read_parent(const struct mapped_tag *tag, const struct mapped_source *source,
                                  const struct mapping_input *input)
{
    const struct mapping copy = {MAPPED_COPY, value_among(input->parent_tags, tag->key), source, .source_key = tag->key,
                                 .is_the_clusters = value_among(input->parent_from_cluster, tag->key)};
    if (!copy.value || !*copy.value || mapped_tag_defaults_to(tag, &input->placeholders, copy.value))
        return (struct mapping){0};
    return is_acceptable(tag, input, copy) ? follow_keys(tag, input, copy) : (struct mapping){.passed_over = true};
}

static bool is_unreadable(const struct mapped_tag *tag, const struct mapping_input *input, unsigned sources)
{
    return (input->unreadable & sources) || ((sources & FROM_PARENT) && value_among(input->parent_unknown, tag->key));
}

/* The parent's value is for the parent's team, and the resource's own tags may name another. */
static struct mapping look_up_own_keys(const struct mapped_tag *tag, const struct mapping_input *input)
{
    VEC_EACH (source, &tag->sources) {
        if (!source->is_lookup)
            continue;
        const struct mapping mapping = read_key(tag, source, input);
        if (mapping.outcome == MAPPED_UNKNOWN || (mapping.source && tagset_find(&input->keys->own, mapping.source_key)))
            return mapping;
    }
    return (struct mapping){0};
}

static struct mapping read_source(const struct mapped_tag *tag, const struct mapped_source *source,
                                  const struct mapping_input *input)
{
    const struct mapping own = source->from == FROM_PARENT_TAG ? look_up_own_keys(tag, input) : (struct mapping){0};
    if (own.outcome != MAPPED_NOTHING)
        return own;
    if (is_unreadable(tag, input, FROM_BIT(source->from)))
        return (struct mapping){.outcome = MAPPED_UNKNOWN};
    if ((input->gone & FROM_BIT(source->from)) ||
        (source->from == FROM_PARENT_TAG && value_among(input->parent_stale, tag->key))) {
        const struct mapping kept = keep_last_value(tag, source, input);
        if (kept.outcome != MAPPED_NOTHING || source->from != FROM_PARENT_TAG)
            return kept;
    }
    if (source->from == FROM_PARENT_TAG)
        return read_parent(tag, source, input);
    if (source->from == FROM_NAMESPACE)
        return translate(tag, input, (struct mapping){MAPPED_COPY, input->namespace, source, .source_key = ""});
    return source->from == FROM_KEY ? read_key(tag, source, input)
                                    : read_among(tag, source, input, input->tags[source->from]);
}

static struct mapping fall_back(const struct mapped_tag *tag, const struct mapping_input *input)
{
    if (!tag->fallback)
        return (struct mapping){.outcome = MAPPED_NOTHING};
    if (is_unreadable(tag, input, FROM_PARENT))
        return (struct mapping){.outcome = MAPPED_UNKNOWN};
    const struct mapping others[] = {
        {MAPPED_FALLBACK, value_among(input->parent_tags, tag->key), .fallback = "parent"},
        {MAPPED_FALLBACK, input->keeps_fallback ? value_in_place(input, tag->key, true) : NULL, .fallback = "default"},
        {MAPPED_FALLBACK, tag->launch ? value_among(input->template_tags, tag->key) : NULL,
         .fallback = "launch_template"},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].value && *others[i].value && is_acceptable(tag, input, others[i]))
            return others[i];
    return (struct mapping){MAPPED_DEFAULT, tag->fallback, .fallback = "default"};
}

struct mapping mapping_evaluate(const struct mapped_tag *tag, const struct mapping_input *input)
{
    bool passed_over = false;
    VEC_EACH (source, &tag->sources) {
        struct mapping mapping = read_source(tag, source, input);
        passed_over |= mapping.passed_over;
        mapping.passed_over = passed_over;
        if (mapping.outcome != MAPPED_NOTHING)
            return mapping;
    }
    return fall_back(tag, input);
}

bool mapping_needs_parent(const struct mapped_tag *tag, const struct mapping_input *input)
{
    const struct mapping mapping = mapping_evaluate(tag, input);
    const struct mapped_source *parent = mapped_tag_source(tag, FROM_PARENT_TAG);
    return mapping.fallback || (parent && (!mapping.source || mapping.source > parent));
}

void mapping_read_off(const struct mapped_tag *tag, const struct mapping_input *input, const struct tagset *parent,
                      struct tagset *values)
{
    static const struct key_outcomes no_keys;
    struct mapping_input own = {.keys = &no_keys, .placeholders = input->placeholders, .tag_policy = input->tag_policy};
    own.tags[FROM_RESOURCE_TAG] = parent;
    const struct mapping mapping = mapping_evaluate(tag, &own);
    const char *in_place = tagset_value(parent, tag->key);
    CLEANUP(buf_done) struct buf text = {0};
    if (in_place || (mapping.source && mapping_text(mapping, &input->placeholders, &text)))
        tagset_put(values, tag->key, in_place ? in_place : buf_str(&text), false);
}

struct mapping mapping_forbidden(const struct mapped_tag *tag, const struct mapping_input *input)
{
    if (!input->tag_policy || mapping_evaluate(tag, input).source)
        return (struct mapping){0};
    struct mapping_input unbound = *input;
    unbound.tag_policy = NULL;
    struct mapping mapping = mapping_evaluate(tag, &unbound);
    return mapping.source ? mapping : (struct mapping){0};
}
