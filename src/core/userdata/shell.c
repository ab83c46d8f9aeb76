/* Finds the commands of a shell script that start the kubelet: bootstrap.sh, or the kubelet itself. */
#include "ekstagd/base/text.h"
#include "ekstagd/core/userdata/formats.h"
#include "ekstagd/core/userdata/scan.h"
#include "ekstagd/core/userdata/shell_lexer.h"

#define OPTION "--kubelet-extra-args"
#define VARIABLE "KUBELET_EXTRA_ARGS" /* what bootstrap.sh takes when it is not given the option */

static const char unknown[] = {EXPANSION, '\0'};

struct script {
    struct reader *reader;
    size_t open_blocks;
    struct buf variable;
    bool exported, variable_used;
};

struct command {
    const char *name;     /* NULL if there are only assignments */
    struct buf arguments; /* a view, for WORDS_EACH */
    const char *assigned; /* to VARIABLE, ahead of the name */
    bool has_own_environment;
};

static bool is_assignment(const char *word)
{
    size_t length = strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    return word[length] == '=';
}

static void count_blocks(struct script *script, const struct buf *words)
{
    static const char *const openers[] = {"if", "case", "for", "select", "while", "until", "{", NULL};
    static const char *const closers[] = {"fi", "esac", "done", "}", NULL};
    static const char *const leaders[] = {"then", "else", "elif", "do", "!", NULL};
    bool leading = true;
    WORDS_EACH (word, words) {
        if (leading ? is_one_of(word, openers) : str_eq(word, "{"))
            script->open_blocks++;
        else if (leading && is_one_of(word, closers))
            script->open_blocks -= script->open_blocks > 0;
        else if (!is_one_of(word, leaders))
            leading = false;
    }
}

static struct command find_command(const struct buf *words)
{
    static const char *const preludes[] = {"if",   "then", "else",    "elif",      "while",         "until",  "do",
                                           "!",    "{",    "time",    "exec",      "env",           "sudo",   "nohup",
                                           "bash", "sh",   "/bin/sh", "/bin/bash", "/usr/bin/bash", "source", ".",
                                           NULL};
    struct command command = {0};
    WORDS_EACH (word, words) {
        if (*word != '-' && !is_assignment(word) && !is_one_of(word, preludes)) {
            char *rest = strchr(word, '\0') + 1;
            command.name = word;
            command.arguments = (struct buf){.data = rest, .len = (size_t)(words->data + words->len - rest)};
            break;
        }
        if (str_after(word, VARIABLE "="))
            command.assigned = str_after(word, VARIABLE "=");
        command.has_own_environment |= str_eq(word, "sudo") || str_eq(word, "-i");
    }
    return command;
}

static const char *find_option(const struct command *command)
{
    const char *value = NULL;
    bool is_next = false;
    WORDS_EACH (word, &command->arguments) {
        value = is_next ? word : value;
        is_next = str_eq(word, OPTION);
    }
    return value;
}

/* The flags that the command gives the kubelet through bootstrap.sh; NULL if it is another command. */
static const char *bootstrap_flags(struct script *script, const struct command *command)
{
    static const char *const printers[] = {"echo", "printf", "logger", NULL};
    const char *option = find_option(command);
    if (option && (ends_with(command->name, "bootstrap.sh") || strchr(command->name, EXPANSION)))
        return option;
    /* An unknown wrapper may run it, so that the calls which are understood are not the only ones. */
    if (option)
        return is_one_of(command->name, printers) ? NULL : unknown;
    if (!ends_with(command->name, "/eks/bootstrap.sh") && !str_eq(command->name, "./bootstrap.sh"))
        return NULL;
    if (command->assigned)
        return command->assigned;
    if (!script->exported || command->has_own_environment)
        return "";
    if (script->variable_used)
        return NULL; /* the same start again says nothing new */
    script->variable_used = true;
    return buf_str(&script->variable);
}

static bool read_kubelet_command(struct reader *reader, const struct command *command)
{
    if (!str_eq(basename(command->name), "kubelet"))
        return false;
    CLEANUP(buf_done) struct buf flags = {0};
    WORDS_EACH (word, &command->arguments)
        buf_printf(&flags, "%s ", word);
    if (strstr(buf_str(&flags), "--version"))
        return false;
    reader_add_flags(reader, OS_LINUX, buf_str(&flags));
    return true;
}

/* `rest` follows the variable's name in a word. Anything but a plain assignment or export makes the value unknown. */
static void follow_variable(struct script *script, const char *rest, bool sets, bool certain)
{
    if (sets && certain && !*rest)
        return;
    bool known = sets && certain && *rest == '=';
    if (!known)
        reader_notice(script->reader, rest);
    buf_clear(&script->variable);
    buf_puts(&script->variable, known ? rest + 1 : unknown);
    script->variable_used = false;
}

static void on_command(void *context, const struct buf *words, bool dependent)
{
    struct script *script = context;
    count_blocks(script, words);
    struct command command = find_command(words);
    if (command.name && read_kubelet_command(script->reader, &command))
        return;

    const char *flags = command.name ? bootstrap_flags(script, &command) : NULL;
    if (flags)
        reader_add_flags(script->reader, OS_LINUX, flags);

    bool exports = str_eq(command.name, "export"), certain = !dependent && script->open_blocks == 0;
    WORDS_EACH (word, words) {
        const char *rest = str_after(word, VARIABLE);
        script->exported |= rest && exports;
        if (!flags && rest)
            follow_variable(script, rest, exports || !command.name, certain);
        else if (!flags || (flags != word && flags != str_after(word, VARIABLE "=")))
            reader_notice(script->reader, word);
    }
}

bool shell_read(struct reader *reader, const char *text)
{
    struct script script = {.reader = reader};
    CLEANUP(buf_done) struct buf aside = {0};
    bool closed = shell_split(text, &aside, on_command, &script);
    reader_notice(reader, buf_str(&aside));
    if (!script.variable_used)
        reader_notice(reader, buf_str(&script.variable));
    buf_done(&script.variable);
    if (closed)
        return true;
    return reader_refuse(reader, "a script has an unclosed quote or substitution, or nests too deep");
}
