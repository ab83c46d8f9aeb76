#include "ekstagd/core/userdata/facts.h"

void userdata_done(struct userdata *userdata)
{
    for (enum os_family family = 0; family < OS_FAMILY_COUNT; family++)
        kubelet_done(&userdata->kubelets[family]);
    *userdata = (struct userdata){0};
}
