#include "sim/billed/account.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/marker.h"
#include "sim/clock.h"
#include "sim/report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MARKER "ekstagd:owner:default"
#define TIE "kubernetes.io/cluster/"
#define SOURCE_WINDOW 120.0 /* docs/assurance.md */

struct account account;

const char *const account_rules = "clusters: [prod]\n"
                                  "region: eu-west-1\n"
                                  "defaults:\n"
                                  "  mapped_tags:\n"
                                  "    Team: {from: [namespace], default: nobody}\n"
                                  "    Cost: {from: [\"cluster_tag:cost\"]}\n"
                                  "  running: [instances, volumes, persistent_volumes, snapshots, load_balancers,\n"
                                  "            log_groups]\n"
                                  "groups:\n"
                                  "  - match: {kind: karpenter}\n"
                                  "  - {match: {kind: cluster}, attached_volumes: true}\n";

static void add_theirs(struct item *item, const char *key, const char *value)
{
    tagset_put(&item->theirs, key, value, false);
    tagset_put(&item->tags, key, value, false);
}

static void add_ties(struct item *item)
{
    const char *cluster = item->standing == FOREIGN ? "test" : "prod";
    if (item->type == ITEM_NODE) {
        add_theirs(item, chance(0.5) ? "eks:eks-cluster-name" : "karpenter.sh/managed-by", cluster);
        add_theirs(item, "karpenter.sh/nodepool", chance(0.5) ? "spot" : "gpu");
    }
    if (item->type == ITEM_BALANCER && item->standing != UNTIED)
        add_theirs(item, "elbv2.k8s.aws/cluster", cluster);
    if (item->standing == SHARED)
        add_theirs(item, TIE "prod", "shared");
    else if (item->standing != UNTIED && item->type != ITEM_BALANCER)
        add_theirs(item, item->standing == FOREIGN ? TIE "test" : TIE "prod", "owned");
    if (item->standing == DOUBLE)
        add_theirs(item, TIE "test", "owned");
}

static void add_workload(struct item *item)
{
    static const char *const namespaces[] = {"shop", "search", "ml"}, *const workloads[] = {"shop/a", "search/a",
                                                                                            "ml/a"};
    unsigned choice = pick(COUNT_OF(namespaces));
    if (item->type == ITEM_SNAPSHOT) {
        add_theirs(item, "ebs.csi.aws.com/cluster", "true");
        item->namespace = item->parent->namespace;
    } else if (item->type == ITEM_VOLUME) {
        add_theirs(item, "CSIVolumeName", item->id);
        add_theirs(item, "kubernetes.io/created-for/pvc/namespace", item->namespace = namespaces[choice]);
    } else if (item->type == ITEM_BALANCER || item->type == ITEM_CLASSIC) {
        add_theirs(item, "kubernetes.io/service-name", workloads[choice]);
        item->namespace = namespaces[choice];
    }
}

struct item *account_add(enum item_type type, enum standing standing, struct item *parent)
{
    static const char *const prefixes[] = {"i-", "vol-", "vol-", "snap-", "arn:balancer/app/a/", "classic-", ""};
    struct item *item = NEW(struct item);
    *item = (struct item){.type = type, .standing = standing, .parent = parent};
    snprintf(item->id, sizeof item->id, "%s%08zx", prefixes[type], account.items.len);
    *VEC_PUSH(&account.items) = item;
    if (type == ITEM_LOG_GROUP) {
        snprintf(item->id, sizeof item->id, "arn:aws:logs:eu-west-1:111122223333:log-group:/aws/eks/prod/cluster");
        return item;
    }
    add_ties(item);
    add_workload(item);
    if (chance(0.1))
        add_theirs(item, "Cost", "theirs");
    return item;
}

void account_attach(struct item *volume, struct item *node)
{
    volume->parent = node;
    volume->attached_until = node && node->standing == OWNED ? INFINITY : fmin(volume->attached_until, clock_now());
}

void account_remove(struct item *item)
{
    item->gone = true;
    if (item->type == ITEM_VOLUME)
        account_attach(item, NULL);
    VEC_EACH (other, &account.items) {
        if ((*other)->parent == item && (*other)->type == ITEM_VOLUME)
            account_attach(*other, NULL);
        (*other)->gone |= (*other)->parent == item && (*other)->type == ITEM_DISK;
    }
}

void account_set_cost(const char *value)
{
    *VEC_PUSH(&account.past_costs) = (struct past_cost){account.cost, clock_now()};
    account.cost = value;
}

void account_empty(void)
{
    VEC_EACH (item, &account.items) {
        tagset_done(&(*item)->tags);
        tagset_done(&(*item)->theirs);
        free(*item);
    }
    VEC_FREE(&account.items);
    VEC_FREE(&account.past_costs);
    account = (struct account){0};
}

struct item *account_pick(enum item_type type)
{
    struct item *chosen = NULL;
    unsigned count = 0;
    VEC_EACH (item, &account.items)
        if ((*item)->type == type && !(*item)->gone && pick(++count) == 0)
            chosen = *item;
    return chosen;
}

struct item *account_find(const char *id)
{
    VEC_EACH (item, &account.items)
        if (!(*item)->gone && strcmp((*item)->id, id) == 0)
            return *item;
    return NULL;
}

/* Whether it was the cluster's at some time after `since`. */
static bool is_the_clusters(const struct item *item, double since)
{
    const struct item *volume = item->type == ITEM_SNAPSHOT ? item->parent : item;
    return item->standing == OWNED ||
           (item->standing == UNTIED && volume->standing == UNTIED && volume->attached_until > since);
}

/* Load balancers and log groups do not take an ampersand. */
static const char *cost_on(const struct item *item, const char *cost)
{
    return cost && item->type >= ITEM_BALANCER && strchr(cost, '&') ? NULL : cost;
}

static bool cost_was_lately(const struct item *item, const char *value)
{
    VEC_EACH (past, &account.past_costs)
        if (clock_now() - past->until <= SOURCE_WINDOW && str_eq(cost_on(item, past->value), value))
            return true;
    return str_eq(cost_on(item, account.cost), value);
}

/* A snapshot whose volume is gone keeps what it has, and otherwise gets the default. */
static bool is_right_team(const struct item *item, const char *value)
{
    const char *in_place = tagset_value(&item->tags, "Team");
    if (item->type == ITEM_SNAPSHOT && item->parent->gone && str_eq(value, "nobody"))
        return !in_place || str_eq(in_place, value);
    return str_eq(value, item->namespace ? item->namespace : "nobody");
}

void account_write(struct item *item, const char *key, const char *value)
{
    trace("%s: %s=%s", item->id, key, value ? value : "(removed)");
    if (!is_the_clusters(item, 0))
        broken("%s is not the cluster's, and %s was written", item->id, key);
    if (account.paused_since > 0 && clock_now() - account.paused_since > SOURCE_WINDOW)
        broken("%s was written while the cluster was paused", item->id);
    bool is_right = str_eq(key, "Team")   ? is_right_team(item, value)
                    : str_eq(key, "Cost") ? cost_was_lately(item, value)
                                          : str_eq(key, MARKER);
    if (!is_right || tagset_find(&item->theirs, key))
        broken("%s: %s=%s was never wanted", item->id, key, value ? value : "(removed)");
    if (value)
        tagset_put(&item->tags, key, value, false);
    else
        tagset_remove(&item->tags, key);
}

void account_check_marker(const struct item *item)
{
    const char *marker = tagset_value(&item->tags, MARKER);
    VEC_EACH (tag, &item->tags)
        if (!tagset_find(&item->theirs, tag->key) && !str_eq(tag->key, MARKER) &&
            !(marker && marker_lists(marker, marker_hash(tag->key))))
            broken("%s: %s is an orphan", item->id, tag->key);
}

void account_check_done(void)
{
    VEC_EACH (slot, &account.items) {
        const struct item *item = *slot;
        if (item->gone || !is_the_clusters(item, clock_now()))
            continue;
        const char *cost = tagset_find(&item->theirs, "Cost") ? "theirs" : cost_on(item, account.cost);
        if (!is_right_team(item, tagset_value(&item->tags, "Team")) || !str_eq(tagset_value(&item->tags, "Cost"), cost))
            broken("%s does not have its tags", item->id);
        account_check_marker(item);
    }
}
