/* The input is a reply from Cost Explorer. */
#include "checks.h"

#include "ekstagd/aws/services/cost_explorer.h"
#include "ekstagd/core/tagset.h"

static void check_statuses(const void *result)
{
    VEC_EACH (entry, (const struct tagset *)result)
        CHECK(entry->key && entry->value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_reply(&cost_explorer_list_keys, &(struct strvec){0}, (const char *)data, size, check_statuses);
    try_error_reply(&cost_explorer_list_keys, (const char *)data, size);
    return 0;
}
