#include "ekstagd/core/variants.h"

#include "ekstagd/base/text.h"

#include <assert.h>
#include <string.h>

static void put_part(struct buf *signature, const char *text)
{
    /* No valid text holds this byte. */
    buf_puts(signature, text ? text : "");
    buf_putc(signature, '\xff');
}

static void sign(const struct variant_request *request, struct buf *signature)
{
    buf_putc(signature, (char)('0' + 2 * request->sources->charset + request->is_running));
    VEC_EACH (tag, &request->policy->mapped_tags) {
        struct mapping mapping = mapping_evaluate(*tag, &request->sources->mapping);
        buf_putc(signature, (char)('0' + mapping.outcome));
        put_part(signature, mapping.source ? mapping.source->spelling : NULL);
        put_part(signature, mapping.fallback);
        put_part(signature, mapping.value);
        put_part(signature, mapping.source_key);
        buf_putc(signature, (char)('0' + 8 * mapping.is_the_clusters + 4 * mapping.passed_over +
                                   2 * mapping.follows_default + mapping.follows_change));
        put_part(signature, mapping_forbidden(*tag, &request->sources->mapping).value);
    }
}

static bool has_skip(const struct desired *desired, const struct desired_tag *skip)
{
    VEC_EACH (tag, &desired->skipped)
        if (tag->skipped == skip->skipped && tag->source == skip->source && str_eq(tag->key, skip->key))
            return true;
    return false;
}

static void build(const struct variant_request *request, struct desired *desired)
{
    CLEANUP(desired_done) struct desired whole = {0};
    bool built = desired_build(request->policy, request->protection, request->sources, &whole);
    assert(built); /* the common set was, so every placeholder is known */

    /* To shadow a broader source is what a resource's own value is for, so that is no news. */
    VEC_EACH (tag, &whole.skipped)
        tag->is_particular = tag->skipped != SKIP_SHADOWED && !has_skip(request->common, tag);
    if (request->is_running)
        desired_for_running(&whole, request->launch_flagged_only, desired);
    else
        *desired = TAKE(whole);
}

static int compare_signature(const void *signature, const void *variant)
{
    return strcmp(signature, (*(struct variant *const *)variant)->signature);
}

const struct desired *variants_get(struct variants *variants, const struct variant_request *request)
{
    CLEANUP(buf_done) struct buf signature = {0};
    sign(request, &signature);
    size_t index;
    if (!VEC_SEARCH(variants, signature.data, compare_signature, &index)) {
        struct variant *variant = NEW(struct variant);
        variant->signature = xstrdup(signature.data);
        build(request, &variant->desired);
        *VEC_INSERT(variants, index) = variant;
    }
    return &variants->items[index]->desired;
}

void variants_done(struct variants *variants)
{
    VEC_EACH (variant, variants) {
        free((*variant)->signature);
        desired_done(&(*variant)->desired);
        free(*variant);
    }
    VEC_FREE(variants);
}
