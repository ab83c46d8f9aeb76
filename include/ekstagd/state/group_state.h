/* What a group's last comparison came to, as metrics and commands show it. */
#pragma once

enum group_state {
    GROUP_PENDING, /* not read yet, or without an Auto Scaling group */
    GROUP_SYNCED,
    GROUP_DRIFTED,
    GROUP_PAUSED,
    GROUP_DELETING,
    GROUP_FAILED,
    GROUP_STATE_COUNT,
};

const char *group_state_name(enum group_state state);
