#include "ekstagd/core/keys.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/controller_tags.h"

#include <string.h>
#include <strings.h>
#include <unictype.h>

#define AUTOSCALER_PREFIX "k8s.io/cluster-autoscaler/"

bool key_is_discovery(const char *key)
{
    const char *name = str_after(key, AUTOSCALER_PREFIX);
    return name && *name && !strchr(name, '/');
}

static bool key_is_set_by_eks(const char *key, const char *cluster)
{
    const char *name = str_after(key, AUTOSCALER_PREFIX);
    return name && (str_eq(name, "enabled") || str_eq(name, cluster));
}

bool key_is_reserved(const struct protection *protection, const char *key)
{
    return tag_key_is_aws(key) || str_after(key, "eks:") || str_after(key, "ekstagd:") ||
           str_after(key, CLUSTER_KEY_PREFIX) || key_is_identifying(key) ||
           (protection->controlled && key_is_a_controllers(key)) ||
           (!protection->self_managed && key_is_set_by_eks(key, protection->cluster));
}

bool key_is_protected(const struct protection *protection, const char *key)
{
    return key_is_reserved(protection, key) || glob_match_any(protection->globs, key);
}

bool key_misleads_autoscaler(const char *key)
{
    /* The autoscaler finds the prefix anywhere in a key. */
    const char *found = strstr(key, NODE_TEMPLATE_PREFIX "label/");
    const char *label = found ? found + strlen(NODE_TEMPLATE_PREFIX "label/") : NULL;
    return str_eq(label, "cluster-name") || str_eq(label, "nodegroup-name");
}

bool key_suits_instance_metadata(const char *key)
{
    size_t suitable = strspn(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-=.,_:@");
    return !key[suitable] && !str_eq(key, ".") && !str_eq(key, "..") && !str_eq(key, "_index");
}

bool tag_text_is_valid(const char *text, size_t limit)
{
    for (size_t count = 1; *text; count++) {
        uint32_t c = (unsigned char)*text < 0x80 ? (unsigned char)*text++ : utf8_next(&text);
        bool control = c < 0x20 && !strchr("\t\n\r", (int)c);
        if (count > limit || control || c == UTF8_INVALID || c == 0xfffe || c == 0xffff)
            return false;
    }
    return true;
}

static bool suits_charset(const char *text, size_t limit, enum charset charset)
{
    for (const char *at = text; *at;) {
        bool is_sign = strchr("_.:/=+-@", *at);
        if (!uc_is_general_category_withtable(utf8_next(&at),
                                              UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_N | UC_CATEGORY_MASK_Z) &&
            !is_sign)
            return false;
    }
    return charset != CHARSET_TRIMMED || !*text ||
           (tag_text_is_valid(text, limit - 1) && text[0] != ' ' && text[strlen(text) - 1] != ' ');
}

bool tag_suits_charset(const char *key, const char *value, enum charset charset)
{
    return charset == CHARSET_ANY ||
           (suits_charset(key, TAG_KEY_LIMIT, charset) && suits_charset(value, TAG_VALUE_LIMIT, charset));
}

bool tags_ask_for_pause(const struct tagset *tags)
{
    const char *value = tagset_value(tags, PAUSE_KEY);
    return value && strcasecmp(value, "true") == 0;
}
