/* Finds the calls of Start-EKSBootstrap.ps1 in the PowerShell of Windows user data. */
#include "ekstagd/base/text.h"
#include "ekstagd/core/userdata/formats.h"
#include "ekstagd/core/userdata/scan.h"
#include "ekstagd/core/userdata/variables.h"

#include <strings.h>

#define WORD_ENDS " \t\n;|{}"

struct lexer {
    const char *at;
    unsigned depth;   /* of parentheses */
    struct buf aside; /* what is in those, and here-strings */
    struct variables variables;
};

static bool read_piece(struct lexer *lexer, struct buf *word);

static bool skip_past(struct lexer *lexer, const char *closer)
{
    while (!consume(&lexer->at, closer))
        if (!*lexer->at++)
            return false;
    return true;
}

static bool skip_blanks(struct lexer *lexer)
{
    for (;;) {
        lexer->at += strspn(lexer->at, " \t");
        if (*lexer->at == '#')
            lexer->at = strchrnul(lexer->at, '\n');
        if (consume(&lexer->at, "<#")) {
            if (!skip_past(lexer, "#>"))
                return false;
        } else if (!consume(&lexer->at, "`\n")) {
            return true;
        }
    }
}

static bool skip_parentheses(struct lexer *lexer)
{
    CLEANUP(buf_done) struct buf ignored = {0};
    while (!consume(&lexer->at, ")")) {
        bool starts_word = strchr(WORD_ENDS "(", lexer->at[-1]);
        const char *before = lexer->at;
        if (!*lexer->at || (starts_word && !skip_blanks(lexer)))
            return false;
        if (lexer->at == before && !read_piece(lexer, &ignored))
            return false;
    }
    return true;
}

/* Up to `closer`, or without one to the matching parenthesis. */
static bool expand(struct lexer *lexer, struct buf *word, const char *closer)
{
    const char *start = lexer->at;
    if (++lexer->depth > NESTING_LIMIT || !(closer ? skip_past(lexer, closer) : skip_parentheses(lexer)))
        return false;
    if (--lexer->depth == 0) {
        buf_append(&lexer->aside, start, (size_t)(lexer->at - start));
        buf_putc(&lexer->aside, '\n');
    }
    buf_putc(word, EXPANSION);
    return true;
}

/* One character or one expansion, as inside double quotes. */
static bool read_expanding(struct lexer *lexer, struct buf *word)
{
    if (consume(&lexer->at, "$("))
        return expand(lexer, word, NULL);
    if (consume(&lexer->at, "${"))
        return expand(lexer, word, "}");

    bool escaped = consume(&lexer->at, "`");
    if (!*lexer->at)
        return false;
    if (strchr(escaped ? "0abefnrtuv" : "$", *lexer->at))
        buf_putc(word, EXPANSION);
    else
        buf_putc(word, *lexer->at);
    lexer->at++;
    return true;
}

/* Steps over $name or ${name}, and gives its value; if that is what comes next, and the value is known. */
static const char *take_variable(struct lexer *lexer, bool quoted)
{
    const char *at = lexer->at;
    if (lexer->depth > 0 || !consume(&at, "$"))
        return NULL;
    bool braced = consume(&at, "{");
    struct name name = name_at(at);
    at += name.len;
    /* A colon makes the name a scope. Outside quotes, more may follow it: a method, an index. */
    bool ends = (braced ? consume(&at, "}") : *at != ':' && *at != '?') && (quoted || strchr(WORD_ENDS, *at));
    const char *value = ends ? variables_use(&lexer->variables, name) : NULL;
    if (value)
        lexer->at = at;
    return value;
}

/* In either kind, a doubled quote stands for itself. */
static bool read_quoted(struct lexer *lexer, struct buf *word)
{
    for (char quote = *lexer->at++; *lexer->at;) {
        if (*lexer->at == quote && *++lexer->at != quote)
            return true;
        const char *value = quote == '"' ? take_variable(lexer, true) : NULL;
        if (value)
            buf_puts(word, value);
        else if (quote == '\'')
            buf_putc(word, *lexer->at++);
        else if (!read_expanding(lexer, word))
            return false;
    }
    return false;
}

static bool read_piece(struct lexer *lexer, struct buf *word)
{
    const char *value = take_variable(lexer, false);
    if (value) {
        buf_puts(word, value);
        return true;
    }
    if (consume(&lexer->at, "@'\n"))
        return expand(lexer, word, "\n'@");
    if (consume(&lexer->at, "@\"\n"))
        return expand(lexer, word, "\n\"@");
    if (consume(&lexer->at, "("))
        return expand(lexer, word, NULL);
    if (*lexer->at == '\'' || *lexer->at == '"')
        return read_quoted(lexer, word);
    if (!consume(&lexer->at, ","))
        return read_expanding(lexer, word);
    /* Outside quotes, a comma makes an array. */
    buf_putc(word, EXPANSION);
    return true;
}

static bool read_command(struct lexer *lexer, struct buf *words)
{
    while (skip_blanks(lexer)) {
        if (strchr(WORD_ENDS, *lexer->at))
            return true;
        while (!strchr(WORD_ENDS, *lexer->at) && strncmp(lexer->at, "`\n", 2) != 0)
            if (!read_piece(lexer, words))
                return false;
        buf_putc(words, '\0');
    }
    return false;
}

/* The script's path is nearly always in a variable, so the call is known by its form and its parameters. */
static bool runs_a_script(const struct buf *words)
{
    const char *first = buf_str(words);
    size_t index = 0;
    bool assigns = false;
    WORDS_EACH (word, words) {
        first = index == 2 && assigns ? word : first;
        assigns = index++ == 1 && str_eq(word, "=");
    }
    return *first == '&' || str_eq(first, ".") || strcasestr(first, ".ps1") || consume_any_case(&first, "powershell");
}

/* NULL if the command is not the bootstrap script. */
static const char *bootstrap_flags(const struct buf *words)
{
    const char *flags = NULL;
    bool is_next = false, names_cluster = false;
    WORDS_EACH (word, words) {
        const char *rest = word;
        if (is_next)
            flags = word;
        is_next = strcasecmp(word, "-KubeletExtraArgs") == 0;
        if (consume_any_case(&rest, "-KubeletExtraArgs:"))
            flags = rest;
        names_cluster |= consume_any_case(&rest, "-EKSClusterName");
    }
    return !runs_a_script(words) ? NULL : flags || !names_cluster ? flags : "";
}

/* Counts each variable that an assignment or a loop may set, in whatever scope; strings and comments included. */
static void count_names(struct variables *variables, const char *script)
{
    variables->untraceable = strcasestr(script, "-Variable") || strcasestr(script, "[ref]");
    for (const char *at = script; (at = strchr(at, '$'));) {
        at += 1 + (at[1] == '{');
        struct name name = name_at(at);
        if (at[name.len] == ':')
            name = name_at(at + name.len + 1);
        at = name.text + name.len;
        at += strspn(at, "} \t");
        if (consume(&at, "=") || consume(&at, "+=") || consume_any_case(&at, "in "))
            variables_count(variables, name);
    }
    variables_seal(variables);
}

/* Steps over a whole statement `$name = 'text'`, if that is what comes next and the variable can be followed. */
static bool read_assignment(struct lexer *lexer)
{
    const char *start = lexer->at;
    consume_any_case(&lexer->at, "[string]");
    lexer->at += strspn(lexer->at, " \t");
    struct name name = name_at(consume(&lexer->at, "$") ? lexer->at : "");
    lexer->at += name.len;

    CLEANUP(buf_done) struct buf value = {0};
    if (name.len > 0 && skip_blanks(lexer) && consume(&lexer->at, "=") && skip_blanks(lexer) &&
        (*lexer->at == '\'' || *lexer->at == '"') && read_quoted(lexer, &value) && skip_blanks(lexer) &&
        strchr("\n;", *lexer->at) && variables_set(&lexer->variables, name, buf_str(&value)))
        return true;
    lexer->at = start;
    lexer->depth = 0;
    return false;
}

/* True if it starts the kubelet. */
static bool follow_command(struct reader *reader, struct variables *variables, const struct buf *words)
{
    const char *flags = bootstrap_flags(words), *first = buf_str(words);
    if (flags)
        reader_add_flags(reader, OS_WINDOWS, flags);
    else
        reader->found.runs_unseen |= runs_a_script(words);
    if (str_eq(first, ".") || strcasecmp(first, "Invoke-Expression") == 0 || strcasecmp(first, "iex") == 0)
        variables_forget(variables);
    WORDS_EACH (word, words)
        if (!flags || flags < word || flags > strchr(word, '\0'))
            reader_notice(reader, word);
    return flags != NULL;
}

bool powershell_read_script(struct reader *reader, const char *text)
{
    struct lexer lexer = {.at = text, .variables = {.reader = reader, .any_case = true}};
    count_names(&lexer.variables, text);
    CLEANUP(buf_done) struct buf words = {0};
    size_t braces = 0;
    bool closed, starts_kubelet = false;
    while (
        (closed = skip_blanks(&lexer) && ((braces == 0 && read_assignment(&lexer)) || read_command(&lexer, &words)))) {
        starts_kubelet |= follow_command(reader, &lexer.variables, &words);
        buf_clear(&words);
        braces = braces + (*lexer.at == '{') - (*lexer.at == '}' && braces > 0);
        if (!*lexer.at++)
            break;
    }
    reader_notice(reader, buf_str(&lexer.aside));
    buf_done(&lexer.aside);
    variables_notice(&lexer.variables, starts_kubelet);
    variables_done(&lexer.variables);
    if (closed)
        return true;
    return reader_refuse(reader, "a PowerShell script has an unclosed quote or bracket, or nests too deep");
}

bool powershell_read(struct reader *reader, const char *text)
{
    static const char opener[] = "<powershell>";
    reader->found.family = OS_WINDOWS;
    for (const char *start; (start = strcasestr(text, opener));) {
        start += sizeof opener - 1;
        if (!(text = strcasestr(start, "</powershell>")))
            return reader_refuse(reader, "<powershell> is not closed");
        CLEANUP(buf_done) struct buf block = {0};
        buf_append(&block, start, (size_t)(text - start));
        if (!powershell_read_script(reader, block.data))
            return false;
    }
    return true;
}
