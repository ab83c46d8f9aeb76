#include "ekstagd/core/marker.h"

#include "ekstagd/base/text.h"

#include <assert.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_PREFIX "1:"

static struct key_hash compute_hash(const char *key)
{
    /* Looked up once: OpenSSL takes longer to find the algorithm than to hash a key. */
    static EVP_MD *sha256;
    if (!sha256)
        sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);

    unsigned char digest[EVP_MAX_MD_SIZE], base64[9];
    require_memory(EVP_Digest(key, strlen(key), digest, NULL, sha256, NULL));
    EVP_EncodeBlock(base64, digest, 6);

    struct key_hash hash;
    for (size_t i = 0; i < MARKER_HASH_LENGTH; i++)
        hash.text[i] = (char)(base64[i] == '+' ? '-' : base64[i] == '/' ? '_' : base64[i]);
    return hash;
}

/* A fleet has few keys, and each is hashed for every resource at every review. */
struct key_hash marker_hash(const char *key)
{
    static struct {
        char key[120];
        struct key_hash hash;
    } recent[128];
    size_t length = strlen(key), slot = length;
    if (length == 0 || length >= sizeof recent->key)
        return compute_hash(key);
    for (size_t i = length > 4 ? length - 4 : 0; i < length; i++)
        slot = slot * 31 + (unsigned char)key[i];
    slot %= COUNT_OF(recent);

    if (memcmp(recent[slot].key, key, length + 1) != 0) {
        memcpy(recent[slot].key, key, length + 1);
        recent[slot].hash = compute_hash(key);
    }
    return recent[slot].hash;
}

int key_hash_compare(const void *left, const void *right)
{
    return memcmp(left, right, MARKER_HASH_LENGTH);
}

void marker_key(const char *owner, char key[MARKER_KEY_SIZE])
{
    snprintf(key, MARKER_KEY_SIZE, MARKER_KEY_PREFIX "%s", owner);
}

enum marker_form marker_form(const char *value)
{
    if (strspn(value, "0123456789") > 0 && strtoul(value, NULL, 10) > 1)
        return MARKER_NEWER;
    const char *hashes = str_after(value, FORMAT_PREFIX);
    if (!hashes)
        return MARKER_MALFORMED;

    size_t length = strspn(hashes, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
    if (hashes[length] || length % MARKER_HASH_LENGTH)
        return MARKER_MALFORMED;
    for (size_t at = MARKER_HASH_LENGTH; at < length; at += MARKER_HASH_LENGTH)
        if (key_hash_compare(hashes + at - MARKER_HASH_LENGTH, hashes + at) >= 0)
            return MARKER_MALFORMED;
    return MARKER_VALID;
}

bool marker_lists(const char *value, struct key_hash hash)
{
    return marker_form(value) == MARKER_VALID && valid_marker_lists(value, hash);
}

bool valid_marker_lists(const char *value, struct key_hash hash)
{
    const char *hashes = value + strlen(FORMAT_PREFIX);
    size_t index;
    return vec_search(hashes, strlen(hashes) / MARKER_HASH_LENGTH, MARKER_HASH_LENGTH, &hash, key_hash_compare, &index);
}

void marker_format(struct key_hash *hashes, size_t count, char value[MARKER_VALUE_SIZE])
{
    assert(count <= MARKER_HASH_LIMIT);
    vec_sort(hashes, count, sizeof *hashes, key_hash_compare);
    char *end = stpcpy(value, FORMAT_PREFIX);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || key_hash_compare(&hashes[i - 1], &hashes[i]) != 0)
            end = mempcpy(end, hashes[i].text, MARKER_HASH_LENGTH);
    *end = '\0';
}
