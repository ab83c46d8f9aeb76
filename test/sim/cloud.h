/*
 * The simulated account: one cluster, its groups and their tags. Keys and values are small numbers, so that a
 * resource's state is a plain value that can be kept for reads that lag.
 */
#pragma once

#include "ekstagd/base/vec.h"

#include <stdint.h>

enum key {
    KEY_LABEL,
    KEY_TAINT = KEY_LABEL + 28, /* more than one call can carry */
    KEY_TAG = KEY_TAINT + 2,
    KEY_CLUSTER_TAG = KEY_TAG + 3,
    KEY_PREFIXED_CLUSTER_TAG = KEY_CLUSTER_TAG + 2,
    KEY_EXTRA = KEY_PREFIXED_CLUSTER_TAG + 2,
    KEY_UNRELATED, /* no source gives it */
    KEY_COUNT,
};

enum value {
    ABSENT,
    SOURCE_VALUES = 3, /* sources give 1 to this */
    VALUE_TAMPERED,
    VALUE_THEIRS,
    VALUE_COUNT,
};

#define MARKER_KEY "ekstagd:owner:default"
#define MARKER_SIZE 260

struct tags {
    uint8_t values[KEY_COUNT];
    bool launch[KEY_COUNT];
    char marker[MARKER_SIZE]; /* empty if absent */
    bool paused;
};

struct snapshot {
    struct tags tags;
    double until;
};

enum provenance {
    FOREIGN,
    OURS,
    INHERITED, /* from its Auto Scaling group, and not claimed since */
    LOOSE,     /* ours, and dropped from the marker by tampering, a race or a write that was partly applied */
};

/* What really happened to a key on a resource. The product never sees this. */
struct history {
    enum provenance provenance;
    double appeared_at;
    double partly_applied_at; /* when it was set by a call that AWS applied without its marker */
    unsigned writer;          /* the process that set it last; 0 if none can know that it did */
    bool ever_claimed;
};

enum thing_type {
    THING_ASG,
    THING_INSTANCE,
    THING_VOLUME,
};

/* Something that carries tags. */
struct thing {
    bool exists;
    enum thing_type type;
    char id[32];
    struct sim_group *group;
    struct tags tags;
    VEC(struct snapshot) past;
    struct history keys[KEY_COUNT];
    double attempted_at[KEY_COUNT][VALUE_COUNT]; /* by a call that failed */
    double paused_at, disturbed_at, written_at;
    unsigned writer;
};

enum sim_kind {
    SIM_MANAGED,
    SIM_SELF_MANAGED,
    SIM_AUTO_MODE,
};

enum life {
    LIFE_NONE,
    LIFE_CREATING,
    LIFE_ACTIVE,
    LIFE_DELETING,
};

#define NODES_PER_GROUP 2
#define THINGS_PER_GROUP (1 + 2 * NODES_PER_GROUP)
#define MANAGED_GROUPS 3
#define GROUP_COUNT (MANAGED_GROUPS + 2)

struct sim_group {
    enum sim_kind kind;
    enum life life;
    char name[16];
    uint8_t sources[KEY_CLUSTER_TAG];      /* its labels, taints and tags */
    struct thing things[THINGS_PER_GROUP]; /* its Auto Scaling group; then each instance, followed by its volume */
};

struct cloud {
    struct sim_group groups[GROUP_COUNT];
    uint8_t cluster_tags[KEY_PREFIXED_CLUSTER_TAG - KEY_CLUSTER_TAG];
    unsigned last_id;
    unsigned page_size;
    double read_lag; /* the longest */
};

extern struct cloud cloud;

#define EACH_GROUP(group) for (struct sim_group *group = cloud.groups; group < cloud.groups + GROUP_COUNT; group++)
#define EACH_THING(thing, group)                                                                                       \
    for (struct thing *thing = (group)->things; thing < (group)->things + THINGS_PER_GROUP; thing++)                   \
        if (thing->exists)

const char *key_name(enum key key);
const char *value_name(enum key key, enum value value);

/* KEY_COUNT and VALUE_COUNT if there is none. */
enum key key_named(const char *name);
enum value value_named(enum key key, const char *name);

/* By the marker's published format, and not by the product's code. */
bool tags_list(const struct tags *tags, enum key key);

/* NULL if it does not exist. */
struct thing *cloud_find(const char *id);

void thing_create(struct thing *thing, struct sim_group *group, enum thing_type type);
void thing_destroy(struct thing *thing);
void thing_change(struct thing *thing, const struct tags *tags);

/* As a read sees them, which may lag. */
const struct tags *thing_read(const struct thing *thing);
