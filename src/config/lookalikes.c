#include "ekstagd/config/lookalikes.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/mapping.h"

#include <string.h>
#include <unictype.h>
#include <uniname.h>
#include <uninorm.h>

/* Beyond this, JSON escapes with surrogate pairs, which YAML cannot read. */
#define LAST_ESCAPED 0xffff

/* Not with the backslash itself, which a message would show doubled. */
#define IF_MEANT_ESCAPE "If it is meant, use double quotes and write it as a backslash and %c%0*X"
#define ESCAPE_OF(c) (c) > LAST_ESCAPED ? 'U' : 'u', (c) > LAST_ESCAPED ? 8 : 4, (c)

enum disguise {
    DISGUISE_NONE,
    DISGUISE_NOTHING,
    DISGUISE_SPACE,
    DISGUISE_HYPHEN,
    DISGUISE_DASH,
    DISGUISE_QUOTE,
    DISGUISE_WIDE,
};

static const char *const remedies[] = {
    [DISGUISE_NOTHING] = "which cannot be seen; delete it",
    [DISGUISE_SPACE] = "which only looks like a space; delete it, or type an ordinary space",
    [DISGUISE_HYPHEN] = "which only looks like a hyphen; type - instead",
    [DISGUISE_DASH] = "which is no hyphen; type - instead",
    [DISGUISE_QUOTE] = "which is no straight quote; delete it, or type \" instead",
    [DISGUISE_WIDE] = "which is not the ASCII sign; type that instead",
};

/* A character and its neighbours, which are 0 at an end of the text. */
struct spot {
    uint32_t before, character, after;
};

static bool step(const char **text, struct spot *spot)
{
    if (!**text)
        return false;
    spot->before = spot->character;
    spot->character = utf8_next(text);
    const char *rest = *text;
    spot->after = *rest ? utf8_next(&rest) : 0;
    return true;
}

/* The caller frees it. */
static char *describe(uint32_t character)
{
    char buffer[UNINAME_MAX];
    const char *name = unicode_character_name(character, buffer);
    return xasprintf("U+%04X%s%s", character, name ? " " : "", name ? name : "");
}

static bool is_non_ascii(uint32_t character)
{
    return character >= 0x80 && character != UTF8_INVALID;
}

/* Primes, accents and ornaments serve as quotes too, and no property says so. */
static bool is_quote(uint32_t character)
{
    char buffer[UNINAME_MAX];
    bool is_sign = uc_is_general_category_withtable(character, UC_CATEGORY_MASK_P | UC_CATEGORY_MASK_S);
    const char *name = is_sign ? unicode_character_name(character, buffer) : NULL;
    return uc_is_property_quotation_mark(character) ||
           (name && (strstr(name, "QUOTATION MARK") || glob_match("*PRIME", name) || str_eq(name, "ACUTE ACCENT")));
}

static bool is_wide_sign(uint32_t character)
{
    int form;
    ucs4_t parts[UC_DECOMPOSITION_MAX_LENGTH];
    return !uc_is_alnum(character) && uc_decomposition(character, &form, parts) > 0 && form == UC_DECOMP_WIDE;
}

static enum disguise disguise_of(uint32_t character)
{
    if (!is_non_ascii(character))
        return DISGUISE_NONE;
    if (uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Zs))
        return DISGUISE_SPACE;
    if (uc_is_property_default_ignorable_code_point(character) || uc_is_property_white_space(character))
        return DISGUISE_NOTHING;
    if (uc_is_property_dash(character))
        return uc_is_property_hyphen(character) ? DISGUISE_HYPHEN : DISGUISE_DASH;
    return is_quote(character) ? DISGUISE_QUOTE : is_wide_sign(character) ? DISGUISE_WIDE : DISGUISE_NONE;
}

static bool needs_escape(enum disguise disguise)
{
    return disguise == DISGUISE_NOTHING || disguise == DISGUISE_SPACE || disguise == DISGUISE_HYPHEN;
}

static bool is_in_word(uint32_t character)
{
    return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_M | UC_CATEGORY_MASK_N);
}

static bool is_apostrophe(struct spot spot)
{
    return is_in_word(spot.before) && is_in_word(spot.after) &&
           !uc_is_general_category_withtable(spot.character, UC_CATEGORY_MASK_Ps);
}

/* Emoji and several scripts are spelled with joiners and selectors. */
static bool is_spelling(struct spot spot)
{
    return (uc_is_property_join_control(spot.character) || uc_is_property_grapheme_extend(spot.character)) &&
           (is_non_ascii(spot.before) || is_non_ascii(spot.after));
}

static bool separates_words(struct spot spot)
{
    return spot.before && spot.after && spot.before != ' ' && spot.after != ' ' && spot.after != '#';
}

/* Finds the first character that was probably not meant. */
static enum disguise find(const char *text, bool quoted, enum text_role role, uint32_t *character)
{
    bool in_quotation = false;
    for (struct spot spot = {0}; step(&text, &spot);) {
        enum disguise disguise = disguise_of(spot.character);
        bool is_meant = true;
        switch (disguise) {
        case DISGUISE_NONE:
            break;
        case DISGUISE_NOTHING:
            is_meant = is_spelling(spot) || (quoted && spot.character > LAST_ESCAPED);
            break;
        case DISGUISE_SPACE:
            is_meant = role == ROLE_VALUE && separates_words(spot);
            break;
        case DISGUISE_HYPHEN:
            is_meant = role == ROLE_VALUE;
            break;
        case DISGUISE_DASH:
            is_meant = role == ROLE_VALUE || quoted || spot.before == ' ';
            break;
        case DISGUISE_WIDE:
            is_meant = role == ROLE_VALUE || quoted || is_non_ascii(spot.before) || is_non_ascii(spot.after);
            break;
        case DISGUISE_QUOTE:
            is_meant =
                quoted || is_apostrophe(spot) || (role == ROLE_VALUE && spot.before && (spot.after || in_quotation));
            in_quotation |= !is_apostrophe(spot);
            break;
        }
        *character = spot.character;
        if (!is_meant)
            return disguise;
    }
    return DISGUISE_NONE;
}

bool lookalikes_check(const char *typed, bool quoted, enum text_role role, struct error *error)
{
    uint32_t character;
    enum disguise disguise = find(typed, quoted, role, &character);
    if (!disguise)
        return true;
    AUTO_FREE char *name = describe(character);
    if (needs_escape(disguise))
        return error_set(error, "\"%.140s\" has %s, %s. " IF_MEANT_ESCAPE, typed, name, remedies[disguise],
                         ESCAPE_OF(character));
    return error_set(error, "%.140s has %s, %s. If it is meant, put straight quotes around the whole text", typed, name,
                     remedies[disguise]);
}

static bool is_stray_at_edge(uint32_t character)
{
    return character == ' ' || character == '"' || character == '\'' ||
           (character <= LAST_ESCAPED && disguise_of(character) == DISGUISE_QUOTE);
}

bool lookalikes_check_source(const char *typed, struct error *error)
{
    const char *rest = typed, *start = typed, *colon = typed + strcspn(typed, ":");
    for (struct spot spot = {0}; step(&rest, &spot); start = rest) {
        bool is_edge_of_key = start > colon && (start == colon + 1 || !spot.after);
        if (!is_stray_at_edge(spot.character) || (start > colon && !is_edge_of_key))
            continue;
        AUTO_FREE char *name = describe(spot.character);
        error_set(error,
                  "\"%.140s\" has %s; write a source with no space or quote around its colon or its key, as in "
                  "\"tag:team\"",
                  typed, name);
        if (is_edge_of_key)
            error_set(error, "%s. " IF_MEANT_ESCAPE, error->message, ESCAPE_OF(spot.character));
        return false;
    }
    return true;
}

bool lookalikes_check_line(const char *text, struct error *error)
{
    uint32_t character;
    enum disguise disguise = find(text, false, ROLE_NAME, &character);
    if (!disguise)
        return true;
    AUTO_FREE char *name = describe(character);
    return error_set(error, "\"%.140s\" has %s, %s", text, name, remedies[disguise]);
}

bool lookalikes_check_argument(const char *text, struct error *error)
{
    /* A shell would have taken them off, but a file of variables may not. */
    if (text[0] == '"' || text[0] == '\'')
        return error_set(error, "%.140s begins with a quote, which would be part of the value; leave the quotes out",
                         text);
    return lookalikes_check_line(text, error);
}

bool lookalikes_note_non_ascii(const char *text, struct error *error)
{
    for (struct spot spot = {0}; step(&text, &spot);) {
        if (is_non_ascii(spot.character)) {
            AUTO_FREE char *name = describe(spot.character);
            return error_set(error, "%s; it has %s", error->message, name);
        }
    }
    return false;
}

/* NULL unless the text is a source. */
static const char *key_of_source(const char *text)
{
    CLEANUP(mapped_tag_done) struct mapped_tag tag = {0};
    return mapped_tag_add_source(&tag, text) ? text + strlen(text) - strlen(tag.sources.items[0].key) : NULL;
}

void lookalikes_quote(struct buf *out, const char *text)
{
    const char *key = key_of_source(text), *start = text;
    buf_putc(out, '"');
    for (struct spot spot = {0}; step(&text, &spot); start = text) {
        bool is_stray = key && (start == key || !spot.after) && is_stray_at_edge(spot.character);
        if (spot.character <= LAST_ESCAPED && (is_stray || needs_escape(disguise_of(spot.character)))) {
            buf_printf(out, "\\u%04x", spot.character);
        } else {
            AUTO_FREE char *character = xstrndup(start, (size_t)(text - start));
            buf_puts(out, spot.character == '"' ? "\\" : "");
            text_escape(out, character);
        }
    }
    buf_putc(out, '"');
}
