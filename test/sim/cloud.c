#include "sim/cloud.h"

#include "sim/clock.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>

#define HASH_LENGTH 5

struct cloud cloud;

static struct {
    char name[16];
    char hash[HASH_LENGTH];
} keys[KEY_COUNT];

static void hash_key(const char *name, char hash[HASH_LENGTH])
{
    unsigned char digest[SHA256_DIGEST_LENGTH], text[48];
    EVP_EncodeBlock(text, SHA256((const unsigned char *)name, strlen(name), digest), sizeof digest);
    for (size_t i = 0; i < HASH_LENGTH; i++)
        hash[i] = (char)(text[i] == '+' ? '-' : text[i] == '/' ? '_' : text[i]);
}

__attribute__((constructor)) static void name_keys(void)
{
    static const struct {
        enum key first;
        const char *stem;
    } ranges[] = {{KEY_LABEL, "label"},
                  {KEY_TAINT, "taint"},
                  {KEY_TAG, "tag"},
                  {KEY_CLUSTER_TAG, "cost"},
                  {KEY_PREFIXED_CLUSTER_TAG, "p.cost"},
                  {KEY_EXTRA, "extra"},
                  {KEY_UNRELATED, "other"},
                  {KEY_COUNT, NULL}};
    for (size_t i = 0; ranges[i].stem; i++) {
        for (enum key key = ranges[i].first; key < ranges[i + 1].first; key++) {
            snprintf(keys[key].name, sizeof keys[key].name, "%s%u", ranges[i].stem, key - ranges[i].first);
            hash_key(keys[key].name, keys[key].hash);
        }
    }
}

const char *key_name(enum key key)
{
    return keys[key].name;
}

const char *value_name(enum key key, enum value value)
{
    static const char *const plain[VALUE_COUNT] = {"absent", "a", "b", "c", "tampered", "theirs"};
    static const char *const taint[VALUE_COUNT] = {"absent",       "a:NoSchedule", "b:NoSchedule",
                                                   "c:NoSchedule", "tampered",     "theirs"};
    return key >= KEY_TAINT && key < KEY_TAG ? taint[value] : plain[value];
}

enum key key_named(const char *name)
{
    enum key key = 0;
    while (key < KEY_COUNT && strcmp(name, key_name(key)) != 0)
        key++;
    return key;
}

enum value value_named(enum key key, const char *name)
{
    enum value value = ABSENT + 1;
    while (value < VALUE_COUNT && strcmp(name, value_name(key, value)) != 0)
        value++;
    return value;
}

bool tags_list(const struct tags *tags, enum key key)
{
    if (strncmp(tags->marker, "1:", 2) == 0)
        for (const char *hash = tags->marker + 2; *hash; hash += HASH_LENGTH)
            if (memcmp(hash, keys[key].hash, HASH_LENGTH) == 0)
                return true;
    return false;
}

struct thing *cloud_find(const char *id)
{
    EACH_GROUP (group)
        EACH_THING (thing, group)
            if (strcmp(thing->id, id) == 0)
                return thing;
    return NULL;
}

void thing_create(struct thing *thing, struct sim_group *group, enum thing_type type)
{
    static const char *const stems[] = {[THING_ASG] = "eks", [THING_INSTANCE] = "i", [THING_VOLUME] = "vol"};
    *thing = (struct thing){.exists = true, .type = type, .group = group};
    if (type == THING_ASG && group->kind == SIM_SELF_MANAGED)
        snprintf(thing->id, sizeof thing->id, "%s", group->name);
    else
        snprintf(thing->id, sizeof thing->id, "%s-%08x", stems[type], ++cloud.last_id);
}

void thing_destroy(struct thing *thing)
{
    VEC_FREE(&thing->past);
    thing->exists = false;
}

void thing_change(struct thing *thing, const struct tags *tags)
{
    while (thing->past.len > 0 && thing->past.items[0].until < clock_now() - cloud.read_lag)
        VEC_REMOVE(&thing->past, 0);
    *VEC_PUSH(&thing->past) = (struct snapshot){thing->tags, clock_now()};
    thing->tags = *tags;
}

const struct tags *thing_read(const struct thing *thing)
{
    double moment = clock_now() - between(0, cloud.read_lag);
    VEC_EACH (snapshot, &thing->past)
        if (snapshot->until > moment)
            return &snapshot->tags;
    return &thing->tags;
}
