#include "ekstagd/targets/checkup/probe.h"

static void on_answer(void *context, void *result, const struct error *error)
{
    struct lane *lane = context;
    const struct probe *probe = lane->probes.items[lane->next++];
    lane->pager = NULL;
    if (!probe->judge(probe, result, error, lane->checks) || !lane_start(lane))
        lane->ended(lane->context);
}

bool lane_start(struct lane *lane)
{
    if (lane->next == lane->probes.len)
        return false;
    const struct probe *probe = lane->probes.items[lane->next];
    lane->pager = aws_client_start(probe->client, probe->operation, probe->arguments, AWS_ROUTINE, on_answer, lane);
    return true;
}

void lane_done(struct lane *lane)
{
    pager_cancel(lane->pager);
    VEC_EACH (probe, &lane->probes) {
        if ((*probe)->done)
            (*probe)->done(*probe);
        free(*probe);
    }
    VEC_FREE(&lane->probes);
}
