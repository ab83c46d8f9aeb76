#include "sim/tags.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>

#define HASH_LENGTH 5

static const char *const plain_values[VALUE_COUNT] = {"absent", "a", "b", "c", "tampered", "theirs"};
static const char *const taint_values[VALUE_COUNT] = {"absent",       "a:NoSchedule", "b:NoSchedule",
                                                      "c:NoSchedule", "tampered",     "theirs"};
static const char *const hint_values[VALUE_COUNT] = {"absent", "15Gi", "30Gi", "45Gi", "tampered", "theirs"};

static struct {
    char name[80];
    char hash[HASH_LENGTH];
    const char *const *values;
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
        const char *const *values;
    } ranges[] = {{KEY_EXTRA, "extra", plain_values},
                  {KEY_TAINT, "taint", taint_values},
                  {KEY_LABEL, "label", plain_values},
                  {KEY_TAG, "tag", plain_values},
                  {KEY_HINT, "k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage", hint_values},
                  {KEY_CLUSTER_TAG, "cost", plain_values},
                  {KEY_PREFIXED_CLUSTER_TAG, "p.cost", plain_values},
                  {KEY_UNRELATED, "other", plain_values},
                  {KEY_COUNT, NULL, NULL}};
    for (size_t i = 0; ranges[i].stem; i++) {
        unsigned first = ranges[i].first, end = ranges[i + 1].first;
        for (unsigned key = first; key < end; key++) {
            snprintf(keys[key].name, sizeof keys[key].name, end - first > 1 ? "%s%02u" : "%s", ranges[i].stem,
                     key - first);
            hash_key(keys[key].name, keys[key].hash);
            keys[key].values = ranges[i].values;
        }
    }
}

const char *key_name(enum key key)
{
    return keys[key].name;
}

const char *value_name(enum key key, enum value value)
{
    return keys[key].values[value];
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

void tags_set_marker(struct tags *tags, const char *marker)
{
    snprintf(tags->marker, MARKER_SIZE, "%s", marker);
    memset(tags->listed, 0, sizeof tags->listed);
    if (strncmp(marker, "1:", 2) == 0)
        for (const char *hash = marker + 2; *hash; hash += HASH_LENGTH)
            EACH_KEY (key)
                tags->listed[key] |= memcmp(hash, keys[key].hash, HASH_LENGTH) == 0;
}
