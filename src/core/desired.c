#include "ekstagd/core/desired.h"

#include "ekstagd/base/pair.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/autoscaler.h"
#include "ekstagd/core/startup_taint.h"
#include "ekstagd/core/userdata/kubelet.h"

#include <assert.h>
#include <string.h>

static const struct {
    const char *name, *meaning;
} reasons[SKIP_REASON_COUNT] = {
    [SKIP_PROTECTED] = {"protected", "the key is reserved, or matches protected_keys"},
    [SKIP_CONFLICT] = {"conflict", "someone else's tag has this key; see on_conflict"},
    [SKIP_SHADOWED] = {"shadowed", "an earlier source gives this key another value"},
    [SKIP_NO_ROOM] = {"no_room", "the limit of 50 tags is reached"},
    [SKIP_INVALID] =
        {"invalid",
         "too long (key 128, value 256), a character that the service does not take, or an unknown taint effect"},
    [SKIP_UNSAFE] = {"unsafe",
                     "it would mislead cluster-autoscaler or make launches fail, or the kubelet exits on this label"},
    [SKIP_REFUSED] = {"refused", "AWS refused it"},
    [SKIP_CONTESTED] = {"contested", "something else keeps changing it back"},
    [SKIP_WAITING] = {"waiting", "a source that could give this key cannot be read"},
    [SKIP_PAUSED] = {"paused",
                     "the group or its cluster is tagged " PAUSE_KEY "=true, or \"paused\" covers the cluster"},
    [SKIP_SHARED] = {"shared", "the resource is tagged as shared, and not as its cluster's own, so it is left alone"},
    [SKIP_TWO_CLUSTERS] = {"two_clusters", "two clusters have a claim to the resource, so it is left alone"},
    [SKIP_STARTUP] = {"startup", "the taint goes once a node is ready, and its tag would stop the group from growing"},
    [SKIP_HELD] = {"held", "more would be removed or overwritten than max_removals allows"},
    [SKIP_UNCOUNTED] = {"uncounted", "the removals of the other groups are still being counted"},
    [SKIP_CHANGED] = {"changed", "it is no longer as ekstagd left it"},
    [SKIP_NOT_FOUND] = {"not_found", "the resource is gone, is out of scope, or could not be read"},
    [SKIP_UNLOGGED] = {"unlogged", "the log has not taken the value that would be overwritten"},
    [SKIP_TAG_POLICY] = {"tag_policy",
                         "the account's tag policy does not allow this value, or this spelling of the key"},
};

const char *skip_reason_name(enum skip_reason reason)
{
    return reasons[reason].name;
}

const char *skip_reason_meaning(enum skip_reason reason)
{
    return reasons[reason].meaning;
}

struct offers {
    VEC_FIELDS(struct desired_tag);
};

struct builder {
    const struct policy *policy;
    const struct protection *protection;
    const struct desired_sources *sources;
    struct offers *offers; /* in order of precedence */
};

static int compare_key(const void *key, const void *tag)
{
    return strcmp(key, ((const struct desired_tag *)tag)->key);
}

const struct desired_tag *desired_find(const struct desired *desired, const char *key)
{
    size_t index;
    return VEC_SEARCH(&desired->tags, key, compare_key, &index) ? &desired->tags.items[index] : NULL;
}

static struct desired_tag copy_of(struct desired_tag tag)
{
    tag.key = pair_get(tag.key, tag.value);
    tag.value = pair_value(tag.key);
    return tag;
}

/* What would make a group worse than it is without the tag. An extra tag is the operator's own word. */
static enum skip_reason objection_to_copy(const struct builder *builder, const struct desired_tag *tag)
{
    const char *name;
    enum autoscaler_section section = autoscaler_read_key(tag->key, &name);
    if (section == SECTION_TAINT && tag->source != SOURCE_EXTRA_TAGS &&
        taint_is_startup(name, builder->policy->startup_taints))
        return SKIP_STARTUP;
    return section == SECTION_LABEL && tag->source == SOURCE_HINTS && kubelet_refuses_label(name) ? SKIP_UNSAFE
                                                                                                  : SKIP_NONE;
}

static enum skip_reason objection(const struct builder *builder, const struct desired_tag *tag)
{
    if (key_is_protected(builder->protection, tag->key) ||
        (tag->source != SOURCE_EXTRA_TAGS && key_is_discovery(tag->key)))
        return SKIP_PROTECTED;
    if (!*tag->key || !tag_text_is_valid(tag->key, TAG_KEY_LIMIT) || !tag_text_is_valid(tag->value, TAG_VALUE_LIMIT) ||
        !tag_suits_charset(tag->key, tag->value, builder->sources->charset))
        return SKIP_INVALID;
    if (key_misleads_autoscaler(tag->key) ||
        (tag->launch && builder->sources->metadata_tags && !key_suits_instance_metadata(tag->key)))
        return SKIP_UNSAFE;
    if (!tag_policy_allows(builder->sources->mapping.tag_policy, tag->key, tag->value))
        return SKIP_TAG_POLICY;
    return objection_to_copy(builder, tag);
}

static void offer(const struct builder *builder, struct desired_tag tag)
{
    if (!tag.skipped)
        tag.skipped = objection(builder, &tag);
    tag.on_conflict = policy_key_conflict(builder->policy, tag.key);
    *VEC_PUSH(builder->offers) = copy_of(tag);
}

static int compare_offers(const void *left, const void *right)
{
    const struct desired_tag *a = *(struct desired_tag *const *)left, *b = *(struct desired_tag *const *)right;
    int order = strcmp(a->key, b->key);
    return order ? order : (a > b) - (a < b);
}

/* An empty source is absent, but for an extra tag, which is the operator's own word. */
static bool yields_to_default(const struct desired_tag *winner, const struct desired_tag *tag)
{
    return tag->is_default && !*winner->value && winner->source > SOURCE_MAPPED_TAGS;
}

/* Moves the offers into the set. The first for a key keeps it. */
static void settle(struct offers *offers, struct desired *desired)
{
    VEC(struct desired_tag *) by_key = {0};
    VEC_EACH (tag, offers)
        if (!tag->skipped)
            *VEC_PUSH(&by_key) = tag;
    VEC_SORT(&by_key, compare_offers);

    const struct desired_tag *winner = NULL;
    VEC_EACH (tag, &by_key) {
        if (!winner || !str_eq(winner->key, (*tag)->key)) {
            winner = *tag;
            *VEC_PUSH(&desired->tags) = *winner;
        } else if (yields_to_default(winner, *tag)) {
            pair_release(winner->key);
            winner = *tag;
            desired->tags.items[desired->tags.len - 1] = *winner;
        } else if ((*tag)->is_default || str_eq(winner->value, (*tag)->value)) {
            pair_release((*tag)->key);
        } else {
            (*tag)->skipped = SKIP_SHADOWED;
        }
    }
    VEC_EACH (tag, offers)
        if (tag->skipped)
            *VEC_PUSH(&desired->skipped) = *tag;
    VEC_TRIM(&desired->tags);
    VEC_FREE(&by_key);
    VEC_FREE(offers);
}

static void offer_from(const struct builder *builder, enum source source, const char *key, const char *value,
                       enum skip_reason skipped)
{
    const struct source_policy *policy = &builder->policy->sources[source];
    if (!source_admits(policy, key))
        return;
    CLEANUP(buf_done) struct buf whole_key = {0};
    buf_puts(&whole_key, policy->prefix);
    buf_puts(&whole_key, key);
    offer(builder, (struct desired_tag){.key = whole_key.data,
                                        .value = value,
                                        .origin = policy->origin,
                                        .source = source,
                                        .skipped = tag_key_is_aws(key) ? SKIP_PROTECTED : skipped,
                                        .launch = policy->launch});
}

static void offer_all(const struct builder *builder, enum source source, const struct tagset *tags)
{
    VEC_EACH (tag, tags)
        offer_from(builder, source, tag->key, tag->value, SKIP_NONE);
}

static int compare_strongest_first(const void *left, const void *right)
{
    const struct taint *a = left, *b = right;
    int order = strcmp(a->key, b->key);
    if (order == 0)
        order = (int)b->effect - (int)a->effect;
    return order ? order : str_order(a->value, b->value);
}

static void offer_taints(const struct builder *builder, const struct taints *taints)
{
    struct taints sorted = {0};
    VEC_EACH (taint, taints)
        *VEC_PUSH(&sorted) = *taint;
    VEC_SORT(&sorted, compare_strongest_first);

    VEC_EACH (taint, &sorted) {
        const char *effect = taint_effect_name(taint->effect);
        AUTO_FREE char *value = xasprintf("%s:%s", taint->value ? taint->value : "", effect ? effect : "");
        offer_from(builder, SOURCE_TAINTS, taint->key, value, effect ? SKIP_NONE : SKIP_INVALID);
    }
    VEC_FREE(&sorted);
}

static bool offer_extra_tags(const struct builder *builder)
{
    VEC_EACH (extra, &builder->policy->extra_tags) {
        CLEANUP(buf_done) struct buf value = {0};
        if (!placeholders_expand((*extra)->value, &builder->sources->mapping.placeholders, &value))
            return false;
        offer(builder, (struct desired_tag){.key = (*extra)->key,
                                            .value = buf_str(&value),
                                            .origin = (*extra)->origin,
                                            .source = SOURCE_EXTRA_TAGS,
                                            .launch = (*extra)->launch});
    }
    return true;
}

static bool can_expand(const struct builder *builder, const char *value)
{
    CLEANUP(buf_done) struct buf expanded = {0};
    return !value || placeholders_expand(value, &builder->sources->mapping.placeholders, &expanded);
}

/* Each value is tried, and not only the one in use, since another resource of the group may need it. */
static bool can_expand_mapped_tags(const struct builder *builder)
{
    bool can = true;
    VEC_EACH (tag, &builder->policy->mapped_tags) {
        can &= can_expand(builder, (*tag)->fallback);
        VEC_EACH (entry, &(*tag)->values)
            can &= can_expand(builder, entry->value);
    }
    return can;
}

static bool is_default(struct mapping mapping)
{
    return !mapping.source || mapping.follows_default;
}

static void offer_mapped_tag(const struct builder *builder, const struct mapped_tag *tag, struct mapping mapping)
{
    CLEANUP(buf_done) struct buf value = {0};
    bool expanded = mapping_text(mapping, &builder->sources->mapping.placeholders, &value);
    assert(expanded); /* can_expand_mapped_tags has tried it */
    const struct mapped_source *source = mapping.source;
    offer(builder,
          (struct desired_tag){
              .key = tag->key,
              .value = buf_str(&value),
              .origin = tag->origin,
              .from = mapping.fallback ? mapping.fallback : source->spelling,
              .source = SOURCE_MAPPED_TAGS,
              .launch = tag->launch,
              .is_default = is_default(mapping),
              .is_last_resort =
                  mapping.follows_default ||
                  (!source && mapped_tag_defaults_to(tag, &builder->sources->mapping.placeholders, buf_str(&value))),
              .is_the_clusters = mapping.is_the_clusters,
              .passed_over = mapping.passed_over,
              .follows_change = mapping.follows_change});
}

static void offer_mapped_tags(const struct builder *builder, bool defaults)
{
    VEC_EACH (tag, &builder->policy->mapped_tags) {
        struct mapping mapping = mapping_evaluate(*tag, &builder->sources->mapping);

        /* One that the tag policy forbids is offered to be skipped. */
        if (!defaults && !mapping.source)
            mapping = mapping_forbidden(*tag, &builder->sources->mapping);
        if (mapping.value && is_default(mapping) == defaults)
            offer_mapped_tag(builder, *tag, mapping);
    }
}

/* A later source does not stand in for one that cannot be read. */
static void set_aside_undecided(const struct builder *builder, struct desired *desired)
{
    VEC_EACH (tag, &builder->policy->mapped_tags) {
        if (mapping_evaluate(*tag, &builder->sources->mapping).outcome != MAPPED_UNKNOWN)
            continue;
        size_t index;
        if (VEC_SEARCH(&desired->tags, (*tag)->key, compare_key, &index)) {
            if (desired->tags.items[index].source < SOURCE_MAPPED_TAGS)
                continue;
            pair_release(desired->tags.items[index].key);
            VEC_REMOVE(&desired->tags, index);
        }
        tagset_put(&desired->undecided, (*tag)->key, "", (*tag)->launch);
    }
}

static void note_source_tag(struct desired *desired, const char *key)
{
    const struct desired_tag *source = desired_find(desired, key);
    if (source)
        desired->tags.items[source - desired->tags.items].is_source = true;
}

static void note_tried_tags(struct desired *desired, const struct mapped_tag *tag, const struct mapped_source *winner)
{
    for (size_t i = 0; i < tag->sources.len && &tag->sources.items[i] != winner; i++) {
        const struct mapped_source *source = &tag->sources.items[i];
        VEC_EACH (each, &desired->tags)
            each->is_tried |= source->from == FROM_RESOURCE_TAG && !str_eq(each->key, tag->key) &&
                              mapped_source_names(tag, source, each->key);
    }
}

/* While a source cannot be read, a later one may turn out to be needed. One that is gone may keep a later one's value.
 */
static void note_source_tags(const struct builder *builder, struct desired *desired)
{
    VEC_EACH (tag, &builder->policy->mapped_tags) {
        const struct desired_tag *own = desired_find(desired, (*tag)->key);
        const struct mapping mapping = mapping_evaluate(*tag, &builder->sources->mapping);
        if (own && own->from && mapping.source && mapping.source->from == FROM_RESOURCE_TAG)
            note_source_tag(desired, mapping.source_key);
        if (!own || own->source >= SOURCE_MAPPED_TAGS)
            note_tried_tags(desired, *tag, mapping.source);
        bool is_open = mapping.outcome == MAPPED_UNKNOWN || (mapping.source && mapping.fallback);
        VEC_EACH (source, &(*tag)->sources)
            if (is_open && source->from == FROM_RESOURCE_TAG)
                note_source_tag(desired, source->key);
    }
}

bool desired_build(const struct policy *policy, const struct protection *protection,
                   const struct desired_sources *sources, struct desired *desired)
{
    struct offers offers = {0};
    const struct builder builder = {policy, protection, sources, &offers};
    if (!offer_extra_tags(&builder) || !can_expand_mapped_tags(&builder)) {
        settle(&offers, desired);
        return false;
    }
    offer_mapped_tags(&builder, false);
    if (policy->sources[SOURCE_TAINTS].enabled)
        offer_taints(&builder, &sources->nodegroup->taints);
    if (policy->sources[SOURCE_LABELS].enabled)
        offer_all(&builder, SOURCE_LABELS, &sources->nodegroup->labels);
    if (policy->sources[SOURCE_TAGS].enabled)
        offer_all(&builder, SOURCE_TAGS, &sources->nodegroup->tags);
    if (policy->sources[SOURCE_HINTS].enabled)
        offer_all(&builder, SOURCE_HINTS, sources->hints);
    if (policy->sources[SOURCE_CLUSTER_TAGS].enabled)
        offer_all(&builder, SOURCE_CLUSTER_TAGS, sources->cluster_tags);
    offer_mapped_tags(&builder, true);
    settle(&offers, desired);
    set_aside_undecided(&builder, desired);
    note_source_tags(&builder, desired);
    return true;
}

static void foresee(const struct policy *policy, const struct desired *desired, const struct tagset *in_place,
                    struct key_outcomes *keys)
{
    VEC_EACH (tag, &desired->tags)
        tagset_put(&keys->tags, tag->key, tag->value, false)->remembered = true;
    for (size_t i = 0; in_place && i < in_place->len; i++) {
        const struct tag *tag = &in_place->items[i];
        const struct desired_tag *wanted = desired_find(desired, tag->key);
        bool is_taken = wanted && !wanted->is_default && policy_on_conflict(policy, tag->key) == CONFLICT_OVERWRITE;
        if (!tag->remembered && !is_taken)
            tagset_put(&keys->tags, tag->key, tag->value, false)->remembered = false;
    }
    desired_note_outcomes(desired, keys);
}

void desired_note_outcomes(const struct desired *desired, struct key_outcomes *keys)
{
    VEC_EACH (tag, &keys->tags) {
        const struct desired_tag *wanted = desired_find(desired, tag->key);
        if (!tag->remembered ||
            (wanted && wanted->from && str_after(wanted->from, mapped_source_head(FROM_RESOURCE_TAG))))
            tagset_put(&keys->own, tag->key, "", false);
    }
    VEC_EACH (tag, &desired->tags)
        if ((tag->is_last_resort || tag->is_the_clusters) && str_eq(tag->value, tagset_value(&keys->tags, tag->key)))
            tagset_put(tag->is_last_resort ? &keys->defaults : &keys->the_clusters, tag->key, "", false);
    VEC_EACH (tag, &desired->undecided)
        tagset_put(&keys->unknown, tag->key, "", false);
}

bool desired_wants_round(const struct policy *policy, const struct desired *desired, size_t *undecided)
{
    size_t before = *undecided;
    *undecided = desired->undecided.len;
    return (policy->mapped_reads & FROM_BIT(FROM_KEY)) && *undecided > 0 && *undecided < before;
}

bool desired_build_unplanned(const struct policy *policy, const struct protection *protection,
                             const struct desired_sources *sources, struct desired *desired)
{
    bool built = desired_build(policy, protection, sources, desired);
    for (size_t undecided = SIZE_MAX; built && desired_wants_round(policy, desired, &undecided);) {
        CLEANUP(key_outcomes_done) struct key_outcomes keys = {0};
        struct desired_sources known = *sources;
        foresee(policy, desired, sources->mapping.tags[FROM_RESOURCE_TAG], &keys);
        known.mapping.keys = &keys;
        desired_done(desired);
        built = desired_build(policy, protection, &known, desired);
    }
    return built;
}

void desired_for_running(const struct desired *group, bool launch_flagged_only, struct desired *running)
{
    VEC_EACH (tag, &group->tags) {
        if (launch_flagged_only && !tag->launch)
            continue;
        struct desired_tag copy = copy_of(*tag);
        copy.launch = false;
        *VEC_PUSH(&running->tags) = copy;
    }
    VEC_EACH (tag, &group->skipped)
        if ((tag->is_particular || tag->skipped == SKIP_TAG_POLICY) && (tag->launch || !launch_flagged_only))
            *VEC_PUSH(&running->skipped) = copy_of(*tag);
    VEC_EACH (tag, &group->undecided)
        tagset_put(&running->undecided, tag->key, "", false);
}

void desired_done(struct desired *desired)
{
    VEC_EACH (tag, &desired->tags)
        pair_release(tag->key);
    VEC_EACH (tag, &desired->skipped)
        pair_release(tag->key);
    VEC_FREE(&desired->tags);
    VEC_FREE(&desired->skipped);
    tagset_done(&desired->undecided);
}
