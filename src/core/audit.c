#include "ekstagd/core/audit.h"

#include "ekstagd/core/audit_missing.h"
#include "ekstagd/core/audit_present.h"

void audit_judge(const struct audit_input *input, struct flaws *flaws)
{
    audit_tags_present(input, flaws);
    audit_tags_missing(input, flaws);
}
