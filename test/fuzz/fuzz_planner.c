/* The first two lines of the input are our marker and a rival's, unless empty. The rest draws the planner's case. */
#include "checks.h"

#include "ekstagd/base/text.h"
#include "support/planning_case.h"

#include <string.h>

/* A valid marker has one spelling: writing what it lists gives it back. */
static void check_marker(const char *value)
{
    if (marker_form(value) != MARKER_VALID) {
        CHECK(!marker_lists(value, marker_hash("k0")));
        return;
    }
    size_t count = strlen(value + 2) / MARKER_HASH_LENGTH;
    if (count > MARKER_HASH_LIMIT)
        return;
    struct key_hash hashes[MARKER_HASH_LIMIT];
    for (size_t i = 0; i < count; i++) {
        memcpy(&hashes[count - 1 - i], value + 2 + i * MARKER_HASH_LENGTH, MARKER_HASH_LENGTH);
        CHECK(marker_lists(value, hashes[count - 1 - i]));
    }
    char again[MARKER_VALUE_SIZE];
    marker_format(hashes, count, again);
    CHECK(str_eq(value, again));
}

static void place_marker(struct tagset *tags, const char *key, const char *value)
{
    check_marker(value);
    if (*value && (tagset_find(tags, key) || tagset_slots_used(tags) < TAG_LIMIT))
        tagset_put(tags, key, value, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    char *rest = text;
    const char *own = take_line(&rest), *rivals = take_line(&rest);
    size_t taken = (size_t)(rest - text);
    struct choices choices = {.bytes = data + taken, .length = size - taken};

    CLEANUP(planning_case_done) struct planning_case drawn;
    planning_case_draw(&choices, &drawn);
    place_marker(&drawn.in_place, CASE_MARKER, own);
    place_marker(&drawn.in_place, size % 2 ? CASE_EARLIER_MARKER : CASE_LATER_MARKER, rivals);
    planning_check_laws(&choices, &drawn);
    return 0;
}
