#include "ekstagd/core/template.h"

void template_facts_done(struct template_facts *facts)
{
    *facts = (struct template_facts){0};
}
