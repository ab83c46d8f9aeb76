#include "ekstagd/core/userdata/facts.h"

void userdata_done(struct userdata *userdata)
{
    tagset_done(&userdata->labels);
    taints_done(&userdata->taints);
    *userdata = (struct userdata){0};
}
