#include "ekstagd/core/template.h"

void template_facts_done(struct template_facts *facts)
{
    VEC_EACH (disk, &facts->disks)
        free(disk->device);
    free(facts->instance_type);
    VEC_FREE(&facts->disks);
    userdata_done(&facts->userdata);
    *facts = (struct template_facts){0};
}
