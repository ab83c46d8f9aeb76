#include "ekstagd/core/userdata/shell_lexer.h"

#include "ekstagd/core/userdata/kubelet.h"
#include "ekstagd/core/userdata/scan.h"

#define WORD_ENDS " \t\n;&|()<>"

struct lexer {
    const char *at;
    unsigned depth;        /* of substitutions */
    struct buf delimiters; /* of the here-documents that begin on the next line, each after its '-' or ' ' */
    struct variables *variables;
    bool has_own_separators; /* the script sets IFS */
    struct buf *aside;
    shell_command_fn *visit;
    void *context;
};

static bool read_commands(struct lexer *lexer);
static bool read_piece(struct lexer *lexer, struct buf *word);

static void set_aside(struct lexer *lexer, const char *start)
{
    if (lexer->depth > 0)
        return;
    buf_append(lexer->aside, start, (size_t)(lexer->at - start));
    buf_putc(lexer->aside, '\n');
}

bool shell_is_assignment(const char *word)
{
    size_t length = name_at(word).len;
    return length > 0 && word[length] == '=';
}

/* Arithmetic may set any name that it has. */
static void count_names(struct lexer *lexer, const char *start)
{
    while (start < lexer->at) {
        struct name name = name_at(start);
        variables_count(lexer->variables, name);
        start += name.len ? name.len : strspn(start + 1, "0123456789") + 1;
    }
}

static bool skip_arithmetic(struct lexer *lexer)
{
    const char *start = lexer->at;
    size_t open = 2;
    for (; open > 0 && *lexer->at; lexer->at++)
        open = open + (*lexer->at == '(') - (*lexer->at == ')');
    count_names(lexer, start);
    return open == 0;
}

static bool skip_backticks(struct lexer *lexer)
{
    for (; *lexer->at && *lexer->at != '`'; lexer->at++)
        if (lexer->at[0] == '\\' && lexer->at[1])
            lexer->at++;
    return consume(&lexer->at, "`");
}

static bool skip_parameter(struct lexer *lexer)
{
    struct name name = name_at(lexer->at);
    const char *after = name.text + name.len;
    if (consume(&after, "=") || consume(&after, ":="))
        variables_count(lexer->variables, name);

    CLEANUP(buf_done) struct buf ignored = {0};
    while (!consume(&lexer->at, "}"))
        if (!*lexer->at || !read_piece(lexer, &ignored))
            return false;
    return true;
}

static bool expand(struct lexer *lexer, struct buf *word, bool (*skip)(struct lexer *))
{
    const char *start = lexer->at;
    bool closed = ++lexer->depth <= NESTING_LIMIT && skip(lexer);
    lexer->depth--;
    set_aside(lexer, start);
    buf_putc(word, EXPANSION);
    return closed;
}

/* One character or one expansion, as inside double quotes. */
static bool read_expanding(struct lexer *lexer, struct buf *word)
{
    if (consume(&lexer->at, "$(("))
        return expand(lexer, word, skip_arithmetic);
    if (consume(&lexer->at, "$("))
        return expand(lexer, word, read_commands);
    if (consume(&lexer->at, "${"))
        return expand(lexer, word, skip_parameter);
    if (consume(&lexer->at, "`"))
        return expand(lexer, word, skip_backticks);
    if (consume(&lexer->at, "$"))
        buf_putc(word, EXPANSION);
    else
        buf_putc(word, *lexer->at++);
    return true;
}

/* Steps over $NAME or ${NAME}, and gives its value; if that is what comes next, and the value is known. */
static const char *take_variable(struct lexer *lexer)
{
    const char *at = lexer->at;
    if (lexer->depth > 0 || !consume(&at, "$"))
        return NULL;
    bool braced = consume(&at, "{");
    struct name name = name_at(at);
    at += name.len;
    const char *value = !braced || consume(&at, "}") ? variables_use(lexer->variables, name) : NULL;
    if (value)
        lexer->at = at;
    return value;
}

static bool read_double_quoted(struct lexer *lexer, struct buf *word)
{
    while (!consume(&lexer->at, "\"")) {
        const char *value = take_variable(lexer);
        if (value) {
            buf_puts(word, value);
            continue;
        }
        if (consume(&lexer->at, "\\\n"))
            continue;
        if (lexer->at[0] == '\\' && lexer->at[1] && strchr("$`\"\\", lexer->at[1])) {
            buf_putc(word, lexer->at[1]);
            lexer->at += 2;
        } else if (!*lexer->at || !read_expanding(lexer, word)) {
            return false;
        }
    }
    return true;
}

static bool read_single_quoted(struct lexer *lexer, struct buf *word, bool has_escapes)
{
    for (; *lexer->at && *lexer->at != '\''; lexer->at++) {
        if (has_escapes && lexer->at[0] == '\\' && lexer->at[1]) {
            buf_putc(word, EXPANSION);
            lexer->at++;
        } else {
            buf_putc(word, *lexer->at);
        }
    }
    return consume(&lexer->at, "'");
}

static bool read_piece(struct lexer *lexer, struct buf *word)
{
    if (consume(&lexer->at, "'"))
        return read_single_quoted(lexer, word, false);
    if (consume(&lexer->at, "$'"))
        return read_single_quoted(lexer, word, true);
    if (consume(&lexer->at, "\""))
        return read_double_quoted(lexer, word);
    if (consume(&lexer->at, "=("))
        return expand(lexer, word, read_commands); /* an array */
    if (!consume(&lexer->at, "\\"))
        return read_expanding(lexer, word);
    if (*lexer->at && !consume(&lexer->at, "\n"))
        buf_putc(word, *lexer->at++);
    return true;
}

/* Blanks in the value part words. `open` is whether one has begun, and so is the result. */
static bool append_fields(struct buf *words, const char *value, bool open)
{
    for (; *value; value++) {
        bool is_blank = strchr(" \t\n", *value);
        if (open || !is_blank)
            buf_putc(words, (char)(is_blank ? '\0' : *value));
        open = !is_blank;
    }
    return open;
}

/* Where it `splits`, a variable outside quotes makes any number of words. */
static bool read_word(struct lexer *lexer, struct buf *words, bool splits)
{
    bool open = !splits;
    while (!strchr(WORD_ENDS, *lexer->at)) {
        const char *value = splits && lexer->has_own_separators ? NULL : take_variable(lexer);
        if (!value && !read_piece(lexer, words))
            return false;
        if (value && !splits)
            buf_puts(words, value);
        open = value && splits ? append_fields(words, value, open) : true;
    }
    if (open)
        buf_putc(words, '\0');
    return true;
}

static void skip_blanks(struct lexer *lexer)
{
    do
        lexer->at += strspn(lexer->at, " \t");
    while (consume(&lexer->at, "\\\n"));
    if (*lexer->at == '#')
        lexer->at = strchrnul(lexer->at, '\n');
}

/* As in bash, one that is never closed takes the rest of the script. */
static void skip_here_document(struct lexer *lexer, const char *delimiter, bool strips_tabs)
{
    const char *start = lexer->at;
    size_t length = strlen(delimiter);
    for (bool closed = false; !closed && *lexer->at; consume(&lexer->at, "\n")) {
        const char *line = lexer->at + (strips_tabs ? strspn(lexer->at, "\t") : 0);
        lexer->at = strchrnul(line, '\n');
        closed = (size_t)(lexer->at - line) == length && memcmp(line, delimiter, length) == 0;
    }
    set_aside(lexer, start);
}

static bool read_redirection(struct lexer *lexer)
{
    CLEANUP(buf_done) struct buf target = {0};
    if (consume(&lexer->at, "<(") || consume(&lexer->at, ">("))
        return expand(lexer, &target, read_commands);

    bool is_here_document = !consume(&lexer->at, "<<<") && consume(&lexer->at, "<<");
    if (is_here_document)
        buf_putc(&target, consume(&lexer->at, "-") ? '-' : ' ');
    else
        lexer->at += strspn(lexer->at, "<>&|");
    skip_blanks(lexer);

    const char *start = lexer->at;
    if (!read_word(lexer, &target, false))
        return false;
    set_aside(lexer, start);
    if (is_here_document)
        buf_append(&lexer->delimiters, target.data, target.len);
    return true;
}

static bool read_command(struct lexer *lexer, struct buf *words)
{
    for (;;) {
        skip_blanks(lexer);
        bool closed;
        if (*lexer->at == '<' || *lexer->at == '>' || strncmp(lexer->at, "&>", 2) == 0)
            closed = read_redirection(lexer);
        else if (consume(&lexer->at, "(("))
            closed = skip_arithmetic(lexer);
        else if (!strchr(WORD_ENDS, *lexer->at))
            closed = read_word(lexer, words, !shell_is_assignment(lexer->at));
        else
            return true;
        if (!closed)
            return false;
    }
}

static void skip_here_documents(struct lexer *lexer)
{
    WORDS_EACH (entry, &lexer->delimiters)
        skip_here_document(lexer, entry + 1, *entry == '-');
    buf_clear(&lexer->delimiters);
}

/* Up to the end of the script, or of the substitution. */
static bool read_commands(struct lexer *lexer)
{
    CLEANUP(buf_done) struct buf words = {0};
    size_t subshells = 0;
    for (bool chained = false; read_command(lexer, &words); buf_clear(&words)) {
        bool conjunction = consume(&lexer->at, "&&") || consume(&lexer->at, "||");
        char end = *lexer->at;
        bool detached = !conjunction && (end == '&' || end == '|');
        if (words.len > 0 && lexer->depth == 0)
            lexer->visit(lexer->context, &words, chained || detached || subshells > 0);
        /* The whole of "A=1 && b &" runs in the background. */
        if (chained && detached && end == '&')
            variables_forget(lexer->variables);
        chained = conjunction || end == '|' || (chained && words.len == 0);
        if (conjunction)
            continue;

        if (!end)
            return lexer->depth == 0;
        lexer->at++;
        if (end == '\n')
            skip_here_documents(lexer);
        else if (end == '(')
            subshells++;
        else if (end == ')' && subshells > 0)
            subshells--;
        else if (end == ')' && lexer->depth > 0)
            return true;
    }
    return false;
}

bool shell_split(const char *script, struct variables *variables, struct buf *aside, shell_command_fn *visit,
                 void *context)
{
    struct lexer lexer = {.at = script, .variables = variables, .aside = aside, .visit = visit, .context = context};
    lexer.has_own_separators = variables_have(variables, name_at("IFS"));
    bool closed = read_commands(&lexer);
    buf_done(&lexer.delimiters);
    return closed;
}
