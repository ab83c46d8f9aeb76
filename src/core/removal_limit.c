#include "ekstagd/core/removal_limit.h"

#include <stdint.h>

size_t removal_limit_allows(struct removal_limit limit, size_t owned)
{
    if (limit.form != LIMIT_PERCENT)
        return limit.form == LIMIT_COUNT ? limit.amount : SIZE_MAX;
    size_t share = owned * limit.amount / 100;
    return share > FEW_REMOVALS ? share : FEW_REMOVALS;
}

void removal_limit_print(struct removal_limit limit, struct buf *out)
{
    if (limit.form == LIMIT_NONE)
        buf_puts(out, "none");
    else
        buf_printf(out, "%zu%s", limit.amount, limit.form == LIMIT_PERCENT ? "%" : "");
}
