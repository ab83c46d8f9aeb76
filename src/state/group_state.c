#include "ekstagd/state/group_state.h"

const char *group_state_name(enum group_state state)
{
    static const char *const names[GROUP_STATE_COUNT] = {"pending", "synced",   "drifted",
                                                         "paused",  "deleting", "failed"};
    return names[state];
}
