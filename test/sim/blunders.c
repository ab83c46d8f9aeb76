#include "sim/blunders.h"

#include "sim/clock.h"
#include "sim/goal.h"
#include "sim/history.h"
#include "sim/outages.h"
#include "sim/queue.h"
#include "sim/report.h"
#include "sim/world.h"

#include <stdio.h>
#include <sys/param.h>

#define STEP 5.0
#define HOLD 600.0
#define TIME_TO_CONVERGE 600.0

/* The third failure in a row comes 45 s after the first at the soonest, so after this long none is given up on. */
#define SHORT_OUTAGE 30.0

enum blunder {
    CUT_FILE,
    WRONG_PREFIX,
    WRONG_INCLUDE,
    WRONG_OVERWRITE,
    DELETED_LABEL, /* from every node group; the file is good */
    BLUNDER_COUNT,
};

static struct tags *originals; /* by serial */

static void build_account(void)
{
    cloud_set_tag(KEY_CLUSTER_TAG, 1);
    for (unsigned i = 0, count = 16 + pick(16); i < count; i++) {
        struct sim_group *group = cloud_add_group(i == 0 ? SIM_AUTO_MODE : i == 1 ? SIM_SELF_MANAGED : SIM_MANAGED);
        group_set_source(group, KEY_LABEL, 1);
        group_set_source(group, KEY_TAG, 1);
        group_set_source(group, KEY_TAG + 1, 2);
        for (unsigned nodes = i == 0 ? 1 : pick(2); nodes > 0; nodes--)
            history_launch_node(group);
        EACH_THING (thing, group)
            history_set_own_tag(thing, KEY_EXTRA, VALUE_THEIRS, false);
    }
}

static struct settings spoil(struct settings chosen, enum blunder blunder)
{
    if (blunder == CUT_FILE)
        return (struct settings){.is_cut = true};
    chosen.prefix_cluster_tags = blunder == WRONG_PREFIX;
    chosen.include_first_tag_only = blunder == WRONG_INCLUDE;
    chosen.extra = blunder == WRONG_OVERWRITE;
    chosen.on_conflict = blunder == WRONG_OVERWRITE ? CONFLICT_OVERWRITE : CONFLICT_KEEP;
    return chosen;
}

typedef bool pair_test_fn(const struct settings *chosen, const struct thing *thing, enum key key);

static bool is_owned(UNUSED const struct settings *chosen, const struct thing *thing, enum key key)
{
    return thing->tags.listed[key];
}

static bool is_doomed(const struct settings *chosen, const struct thing *thing, enum key key)
{
    enum value wanted = settings_wish(chosen, thing, key).value;
    if (!thing->tags.values[key] || !settings_reach(chosen, thing))
        return false;
    return thing->tags.listed[key] ? !wanted : wanted && chosen->on_conflict == CONFLICT_OVERWRITE;
}

static bool is_lost(UNUSED const struct settings *chosen, const struct thing *thing, enum key key)
{
    enum value original = originals[thing->serial].values[key];
    return original && thing->tags.values[key] != original;
}

static unsigned count_pairs(const struct settings *chosen, pair_test_fn *test)
{
    unsigned pairs = 0;
    EACH_GROUP (group) {
        EACH_KEY (key) {
            bool any = false;
            EACH_THING (thing, group)
                any |= test(chosen, thing, key);
            pairs += any;
        }
    }
    return pairs;
}

static void converge(const char *when)
{
    double deadline = clock_now() + TIME_TO_CONVERGE;
    EACH_GROUP (group) {
        EACH_THING (thing, group) {
            for (const char *difference; (difference = goal_first_difference(thing)); world_run(STEP))
                if (clock_now() > deadline)
                    broken("no convergence %s: %s", when, difference);
        }
    }
}

static void begin_outage(double seconds)
{
    static const enum fault faults[] = {FAULT_DENIED, FAULT_SERVER_ERROR, FAULT_RESET, FAULT_CUT_OFF};
    outages.current[0] = (struct outage){.fault = faults[pick(COUNT_OF(faults))],
                                         .dialects = BIT(DIALECT_EKS + pick(DIALECT_COUNT - DIALECT_EKS)),
                                         .reads = true,
                                         .probability = between(0.3, 1),
                                         .until = clock_now() + seconds};
}

static void start_or_kill(void)
{
    unsigned slot = pick(MOST_COPIES);
    copy_kill(slot);
    if (slot == 0 || chance(0.5))
        copy_start(slot);
}

static void endure(bool kills, unsigned may_lose)
{
    for (double end = clock_now() + HOLD; clock_now() < end;) {
        world_run(between(0, STEP));
        if (kills && chance(0.02))
            start_or_kill();
        if (!kills && clock_now() > outages.current[0].until && chance(0.02))
            begin_outage(between(0, 300));
        unsigned lost = count_pairs(&settings, is_lost);
        if (lost > may_lose)
            broken("past max_removals: %u pairs are lost under a limit of %s", lost, settings.max_removals);
    }
    outages.current[0].until = 0;
}

/* Always too few for what is doomed, even once a mistyped prefix has added its tags. Gives what it allows. */
static unsigned choose_limit(struct settings *chosen, unsigned doomed)
{
    unsigned owned = count_pairs(chosen, is_owned), allowed = chance(0.5) ? doomed - 1 : pick(doomed);
    unsigned percent = allowed * 100 / MAX(owned + doomed, 1), share = owned * percent / 100;
    bool is_share = chance(0.5);
    snprintf(chosen->max_removals, sizeof chosen->max_removals, is_share ? "%u%%" : "%u", is_share ? percent : allowed);
    return !is_share ? allowed : share > 10 ? share : 10;
}

static void set_label(enum value value)
{
    EACH_GROUP (group)
        group_set_source(group, KEY_LABEL, value);
}

void blunder_run(unsigned long seed)
{
    AUTO_FREE char *name = xasprintf("Seed %lu", seed);
    AUTO_FREE char *arguments = xasprintf("--blunders --first %lu --seeds 1", seed);
    report_begin(name, arguments);
    world_begin(seed);
    cloud.page_size = chance(0.5) ? 0 : 2;
    cloud.read_lag = 0;
    struct settings good = {.labels = {true, false},
                            .tags = {true, true},
                            .cluster_tags = {true, true},
                            .running = NODE_PARTS,
                            .self_managed_rule = true,
                            .auto_mode_rule = true};
    settings = good;
    build_account();
    if (chance(0.3))
        queue_open();
    copy_start(0);
    converge("at first");
    AUTO_FREE struct tags *snapshot = originals = xcalloc(cloud.things.len, sizeof *originals);
    EACH_POINTER (thing, &cloud.things)
        snapshot[thing->serial] = thing->tags;

    enum blunder blunder = seed % BLUNDER_COUNT;
    struct settings bad = spoil(good, blunder);
    unsigned doomed = blunder == DELETED_LABEL ? (unsigned)cloud.groups.len - 2 : count_pairs(&bad, is_doomed);
    unsigned allowed = choose_limit(&bad, doomed);

    /* A count that has given up on some groups lets up to the limit through, and a new process does not know that. */
    bool kills = chance(0.6);
    if (blunder == DELETED_LABEL) {
        copies_reload(&bad);
        world_run(between(0, 2 * settings_refresh()));
    }
    if (chance(0.5))
        begin_outage(between(0, kills ? SHORT_OUTAGE : 300));
    if (blunder == DELETED_LABEL)
        set_label(ABSENT);
    else
        copies_reload(&bad);
    endure(kills, kills ? 0 : allowed);

    bool is_meant = chance(0.5);
    struct settings last = is_meant ? bad : good;
    snprintf(last.max_removals, sizeof last.max_removals, "%u", is_meant ? doomed : (unsigned)cloud.groups.len);
    if (!is_meant)
        set_label(1);
    copies_reload(&last);
    converge(is_meant ? "once the limit allows it" : "under the good file");
    if (!is_meant && kills && count_pairs(&settings, is_lost) > 0)
        broken("an original tag is lost under the good file");
    world_end();
}
