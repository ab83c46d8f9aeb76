#include "ekstagd/core/inheritance.h"

#include "ekstagd/base/text.h"

#include <math.h>
#include <string.h>

/* AWS refuses a signature whose time is further off. */
#define LARGEST_CLOCK_ERROR 300.0

bool inheritance_follows_from(const struct reversal *reversal)
{
    bool launches = reversal->before.launch;
    for (size_t i = 0; i < reversal->left_count; i++)
        launches |= reversal->left[i].launch;
    return launches;
}

/* Whether new instances got this value at some time in the span; or with NULL, none. */
static bool was_passed_on(const struct reversal *of_asg, const char *value)
{
    for (size_t i = 0; i < of_asg->left_count; i++)
        if (str_eq(of_asg->left[i].launch ? of_asg->left[i].value : NULL, value))
            return true;
    return false;
}

struct heir {
    const struct plan_input *input;
    const struct reversal *of_asg;
    const struct reversal *own; /* may be NULL */
    struct tag_state first;     /* before any change of its own */
    const char *gift;
    bool has_groups_marker; /* as it was launched with */
};

/* A tag that came with the group's marker has the benefit of the doubt. EC2 gives whole seconds. */
static bool may_inherit(const struct heir *heir)
{
    double doubt = heir->first.owned && heir->has_groups_marker ? LARGEST_CLOCK_ERROR : 0;
    return inheritance_follows_from(heir->of_asg) && heir->input->launched_at >= floor(heir->of_asg->since) - doubt;
}

static bool has_inherited(const struct heir *heir, const struct tag_state *due)
{
    const struct tag_state *first = &heir->first;

    /* An undo that was interrupted has put the value back, and not released it. */
    if (str_eq(first->value, due->value) && first->value)
        return first->owned && (!heir->own || was_passed_on(heir->of_asg, first->value));
    if (first->value && was_passed_on(heir->of_asg, first->value))
        return true;
    return heir->of_asg->before.launch && was_passed_on(heir->of_asg, NULL) && !first->owned &&
           str_eq(first->value, heir->gift);
}

/* Gives one without a key if nothing is to be done, as yet. */
static struct reversal reversal_of(struct heir *heir, const struct tag_state *now, bool *uses_gift)
{
    const struct reversal *of_asg = heir->of_asg, none = {0}, *own = heir->own ? heir->own : &none;
    const struct template_gift *gift = &heir->input->gift;
    if (!may_inherit(heir))
        return *own;
    if (gift->state != GIFT_NONE && (!of_asg->before.launch || was_passed_on(of_asg, NULL))) {
        *uses_gift = true;
        if (gift->state == GIFT_UNREAD)
            return none;
        heir->gift = gift->state == GIFT_KNOWN ? tagset_value(gift->tags, of_asg->key) : NULL;
    }

    const struct tag_state due = of_asg->before.launch
                                     ? (struct tag_state){of_asg->before.value, false, of_asg->before.owned}
                                     : (struct tag_state){.value = heir->gift};
    if (!has_inherited(heir, &due))
        return *own;
    struct reversal reversal = *own;
    if (tag_state_equal(now, &heir->first))
        reversal = (struct reversal){.key = of_asg->key, .left = now, .left_count = 1};
    reversal.before = due;
    reversal.is_lost = !of_asg->before.launch && gift->state == GIFT_LOST;
    return !heir->own && tag_state_equal(now, &due) ? none : reversal;
}

static int compare_reversals(const void *left, const void *right)
{
    return strcmp(((const struct reversal *)left)->key, ((const struct reversal *)right)->key);
}

void inheritance_make(const struct plan_input *input, const struct markers *markers, struct inheritance *inheritance)
{
    static const struct reversals none;
    const struct reversals *own = input->reversals ? input->reversals : &none;
    const struct reversals *of_asg = input->asg_reversals ? input->asg_reversals : &none;
    *inheritance = (struct inheritance){.found = xcalloc(of_asg->len + 1, sizeof *inheritance->found)};
    VEC_EACH (reversal, own)
        if (!reversals_find(of_asg, reversal->key))
            *VEC_PUSH(&inheritance->reversals) = *reversal;

    for (size_t i = 0; i < of_asg->len; i++) {
        const char *key = of_asg->items[i].key;
        const struct tag *tag = tagset_find(input->in_place, key);
        enum marker_list list = marker_list_of(&markers->own.marker, marker_hash(key));
        struct tag_state *now = &inheritance->found[i];
        if (tag)
            *now =
                (struct tag_state){.value = tag->value,
                                   .owned = tag->remembered || markers_claim(markers, marker_hash(key)) == CLAIM_OURS};
        else if (list == LIST_COVERING || (list != LIST_NONE && !markers->own.launch_keys_only))
            inheritance->marker_is_stale = true;
        struct heir heir = {.input = input, .of_asg = &of_asg->items[i], .own = reversals_find(own, key)};
        heir.has_groups_marker = markers->own.launch_keys_only;
        heir.first = heir.own ? heir.own->before : *now;
        struct reversal reversal = reversal_of(&heir, now, &inheritance->uses_gift);
        if (reversal.key)
            *VEC_PUSH(&inheritance->reversals) = reversal;
    }
    VEC_SORT(&inheritance->reversals, compare_reversals);
}

void inheritance_done(struct inheritance *inheritance)
{
    VEC_FREE(&inheritance->reversals);
    free(TAKE(inheritance->found));
}
