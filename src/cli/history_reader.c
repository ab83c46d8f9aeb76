#include "ekstagd/cli/history_reader.h"

#include "ekstagd/aws/timestamp.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/plan.h"
#include "ekstagd/core/runs.h"
#include "ekstagd/io/json_records.h"

#include <ctype.h>
#include <string.h>

#define TIME_LENGTH (sizeof "2026-03-02T09:14:07.802Z" - 1)

/* The output of a command, whose entries come after it. */
struct output {
    enum {
        OUTPUT_NONE,
        OUTPUT_PLANNED,
        OUTPUT_APPLIED,
    } state;
    bool is_in_span;
    bool is_numbered; /* unlike one of 0.1.0 */
    double time;
    char *run;          /* may be NULL */
    json_int_t awaited; /* entries */
    size_t line;
};

struct reader {
    struct history_reading *reading;
    struct runs runs;
    struct output output;
    size_t line;
    bool recognised; /* some record was ekstagd's */
    bool has_output; /* of a command, if only with no change */
    bool planned;    /* some change was only planned */
};

static void note_gap(struct reader *reader, enum gap gap)
{
    gaps_note(&reader->reading->gaps, gap, reader->line);
}

static const char *text_of(const json_t *record, const char *name)
{
    return json_string_value(json_object_get(record, name));
}

/* The journal has only text. */
static bool is_true(const json_t *record, const char *name)
{
    return json_is_true(json_object_get(record, name)) || str_eq(text_of(record, name), "true");
}

/* -1 if there is none. */
static json_int_t count_of(const json_t *record, const char *name)
{
    const char *text = text_of(record, name);
    json_auto_t *parsed = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    const json_t *count = text ? parsed : json_object_get(record, name);
    return json_is_integer(count) && json_integer_value(count) >= 0 ? json_integer_value(count) : -1;
}

static bool read_time(const json_t *record, const char *name, double *time)
{
    const json_t *value = json_object_get(record, name);
    if (json_is_real(value))
        *time = json_real_value(value);
    return json_is_real(value) || (json_is_string(value) && timestamp_parse_rfc3339(json_string_value(value), time));
}

static bool read_place(const json_t *record, struct history_place *place)
{
    *place = (struct history_place){.account = text_of(record, "account"),
                                    .region = text_of(record, "region"),
                                    .cluster = text_of(record, "cluster"),
                                    .group = text_of(record, "group")};
    while (place->kind < KIND_COUNT && !str_eq(group_kind_name(place->kind), text_of(record, "kind")))
        place->kind++;
    while (place->type < RESOURCE_TYPE_COUNT && !str_eq(resource_type_name(place->type), text_of(record, "type")))
        place->type++;
    return place->account && place->region && place->cluster && place->group && place->kind < KIND_COUNT &&
           place->type < RESOURCE_TYPE_COUNT;
}

static bool is_value(const char *text)
{
    return text && tag_text_is_valid(text, TAG_VALUE_LIMIT);
}

static bool read_states(const json_t *record, enum action action, struct past_change *change)
{
    const char *old = text_of(record, "old"), *new = action == ACTION_RELEASE ? old : text_of(record, "new");
    change->key = text_of(record, "key");
    if (action != ACTION_REMOVE)
        change->after = (struct tag_state){new, is_true(record, "propagate_at_launch"), action != ACTION_RELEASE};
    if (action != ACTION_ADD)
        change->before =
            (struct tag_state){old, is_true(record, "old_propagate_at_launch"), is_true(record, "old_owned")};

    return change->key && *change->key && tag_text_is_valid(change->key, TAG_KEY_LIMIT) &&
           (action == ACTION_ADD || (is_value(old) && json_object_get(record, "old_owned"))) &&
           (action == ACTION_REMOVE || is_value(new));
}

static void add_for(struct reader *reader, struct past_change change, const json_t *id)
{
    change.place.resource = json_string_value(id);
    if (change.place.resource)
        history_add(&reader->reading->history, change);
    else
        note_gap(reader, GAP_UNREADABLE);
}

/* `change` says when, and how surely. */
static void read_change(struct reader *reader, const json_t *record, enum action action, struct past_change change)
{
    const struct history_place *place = &change.place;
    const char *owner = text_of(record, "owner");
    const json_t *ids = json_object_get(record, "resources");
    bool is_placed = read_place(record, &change.place);
    change.is_on_former_disk = is_true(record, "former_disk");
    if (!selection_admits(&reader->reading->only, place->account, place->region, place->cluster, place->group))
        return;
    if (!is_placed || !owner || !read_states(record, action, &change))
        note_gap(reader, GAP_UNREADABLE);
    else if (!str_eq(owner, reader->reading->owner))
        note_gap(reader, GAP_OTHER_OWNER);
    else if (json_array_size(ids) == 0)
        add_for(reader, change, json_object_get(record, "resource"));
    else
        for (size_t i = 0; i < json_array_size(ids); i++)
            add_for(reader, change, json_array_get(ids, i));
}

static enum action action_named(const char *name, const char *(*name_of)(enum action action))
{
    enum action action = 0;
    while (action < ACTION_COUNT && !str_eq(name_of(action), name))
        action++;
    return action;
}

static bool is_unconfirmed(const char *event)
{
    return str_eq(event, "tag.unconfirmed") || str_eq(event, "tag.overwriting");
}

static bool is_change(const char *event)
{
    return is_unconfirmed(event) || action_named(event, action_event_name) < ACTION_COUNT;
}

static bool is_at_rest(const struct reader *reader, const json_t *record)
{
    AUTO_FREE char *text = xstrdup(text_of(record, "at_rest"));
    struct strvec globs = {0};
    for (char *rest = text; rest;)
        *VEC_PUSH(&globs) = strsep(&rest, ",");
    bool covers = text != NULL;
    VEC_EACH (cluster, &reader->reading->clusters)
        covers &= glob_match_any(&globs, *cluster);
    VEC_FREE(&globs);
    return covers;
}

/* Another program's record may have an `event` too. */
static bool is_event(const json_t *record)
{
    const char *name = text_of(record, "event");
    return is_change(name) || str_eq(name, "daemon.started") || str_eq(name, "daemon.stopped") ||
           str_eq(name, "config.reloaded") || str_eq(name, "log.dropped") ||
           (name && text_of(record, "run") && json_object_get(record, "seq"));
}

static void read_event(struct reader *reader, const json_t *record)
{
    const char *name = text_of(record, "event");
    json_int_t seq = count_of(record, "seq");
    struct past_change change = {.is_unconfirmed = is_unconfirmed(name)};

    /* Fluent Bit's parser may have moved the time. */
    if (!read_time(record, "time", &change.time) && !read_time(record, "date", &change.time) &&
        !read_time(record, "@timestamp", &change.time)) {
        note_gap(reader, GAP_UNREADABLE);
        return;
    }
    reader->recognised = true;
    if (seq >= 0 && (change.run = text_of(record, "run"))) {
        change.seq = (uint64_t)seq;
        runs_add(&reader->runs, &(struct run_event){.run = change.run,
                                                    .seq = change.seq,
                                                    .time = change.time,
                                                    .line = reader->line,
                                                    .repeats_seq = str_eq(text_of(record, "level"), "debug") ||
                                                                   str_eq(name, "log.dropped"),
                                                    .is_start = str_eq(name, "daemon.started"),
                                                    .is_at_rest = is_at_rest(reader, record)});
    }
    if (change.time < reader->reading->since)
        return;
    if (!change.run)
        note_gap(reader, str_eq(name, "log.dropped") ? GAP_DROPPED : GAP_UNNUMBERED);

    enum action action = change.is_unconfirmed ? action_named(text_of(record, "action"), action_name)
                                               : action_named(name, action_event_name);
    if (action < ACTION_COUNT)
        read_change(reader, record, action, change);
    else if (change.is_unconfirmed)
        note_gap(reader, GAP_UNREADABLE);
}

static void end_output(struct reader *reader)
{
    struct output output = TAKE(reader->output);
    if (output.run && output.awaited == 0)
        runs_add_output(&reader->runs, output.run);
    else if (output.is_in_span)
        gaps_note(&reader->reading->gaps, output.is_numbered ? GAP_UNREADABLE : GAP_UNNUMBERED, output.line);
    free(output.run);
}

static bool is_entry(const json_t *record)
{
    return text_of(record, "key") && text_of(record, "group");
}

static void read_entry(struct reader *reader, const json_t *entry)
{
    struct output *output = &reader->output;
    enum action action = action_named(text_of(entry, "action"), action_name);
    if (action == ACTION_COUNT)
        return;
    reader->planned |= output->state == OUTPUT_PLANNED;
    if (output->state == OUTPUT_NONE)
        note_gap(reader, GAP_UNREADABLE);
    if (output->state != OUTPUT_APPLIED)
        return;
    const struct past_change change = {
        .is_unconfirmed = is_true(entry, "unconfirmed"), .time = output->time, .run = output->run};
    if (output->is_in_span)
        read_change(reader, entry, action, change);
    if (--output->awaited == 0)
        end_output(reader);
}

static void read_output(struct reader *reader, const json_t *record)
{
    static const char *const lists[] = {"changes", "released", "unconfirmed"};
    end_output(reader);
    struct output *output = &reader->output;
    bool is_applied = read_time(record, "applied_at", &output->time);
    output->state = is_applied ? OUTPUT_APPLIED : OUTPUT_PLANNED;
    output->is_in_span = is_applied && output->time >= reader->reading->since;
    output->run = xstrdup(text_of(record, "run"));
    output->awaited = count_of(record, "entries");
    output->line = reader->line;
    output->is_numbered = read_time(record, "began_at", &output->time) || output->run;
    reader->has_output = true;
    reader->recognised |= is_applied;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *entries = json_object_get(record, lists[i]);
        for (size_t k = 0; k < json_array_size(entries); k++)
            read_entry(reader, json_array_get(entries, k));
    }
}

/* The journal gives a value with a control character as a list of its bytes. */
static json_t *journal_value(json_t *value)
{
    if (!json_is_integer(json_array_get(value, 0)))
        return json_incref(value);
    CLEANUP(buf_done) struct buf text = {0};
    for (size_t i = 0; i < json_array_size(value); i++)
        buf_putc(&text, (char)json_integer_value(json_array_get(value, i)));
    return json_string(text.data);
}

static void read_journal_entry(struct reader *reader, json_t *entry)
{
    const char *microseconds = text_of(entry, "__REALTIME_TIMESTAMP");
    json_auto_t *event = json_object();
    if (microseconds)
        json_object_set_new(event, "time", json_real((double)strtoull(microseconds, NULL, 10) / 1e6));
    if (str_eq(text_of(entry, "PRIORITY"), "7"))
        json_object_set_new(event, "level", json_string("debug"));

    const char *name;
    json_t *value;
    json_object_foreach (entry, name, value) {
        AUTO_FREE char *own_name = xstrdup(str_after(name, "EKSTAGD_"));
        for (char *letter = own_name; letter && *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (own_name)
            json_object_set_new(event, own_name, journal_value(value));
    }
    if (is_event(event))
        read_event(reader, event);
}

static enum record_verdict on_record(void *context, json_t *record, size_t line, struct error *error)
{
    struct reader *reader = context;
    reader->line = line;
    if (text_of(record, "EKSTAGD_EVENT"))
        read_journal_entry(reader, record);
    else if (is_event(record))
        read_event(reader, record);
    else if (json_is_array(json_object_get(record, "changes")))
        read_output(reader, record);
    else if (is_entry(record))
        read_entry(reader, record);
    else
        return RECORD_FOREIGN;
    if (reader->reading->history.changes.len <= reader->reading->change_limit)
        return RECORD_TAKEN;
    error_set(error, "it has more than %zu changes; narrow them with --since or --only", reader->reading->change_limit);
    return RECORD_FAILED;
}

static bool looks_like_change(const char *text)
{
    for (const char *at = text; (at = strstr(at, "tag.")); at++) {
        AUTO_FREE char *word = xstrndup(at, strlen("tag.") + strspn(at + strlen("tag."), "abcdefghijklmnopqrstuvwxyz"));
        if (is_change(word))
            return true;
    }
    return strstr(text, "{\"action\": \"") || strstr(text, "\"applied_at\"");
}

/* An event begins with its time, in JSON and in text. */
static bool is_before_span(const struct reader *reader, const char *text)
{
    const char *in_json = str_after(text, "{\"time\":\"");
    AUTO_FREE char *start = xstrndup(in_json ? in_json : text, TIME_LENGTH);
    double time;
    return timestamp_parse_rfc3339(start, &time) && time < reader->reading->since;
}

static void on_other(void *context, const char *text, size_t line)
{
    struct reader *reader = context;
    if (looks_like_change(text) && !is_before_span(reader, text))
        gaps_note(&reader->reading->gaps, GAP_UNREADABLE, line);
}

static void on_binary(void *context, size_t line)
{
    gaps_note(&((struct reader *)context)->reading->gaps, GAP_BINARY, line);
}

/* A whole output has all that its run changed, and the log beside it may have only the later changes. */
static void prefer_outputs(struct reader *reader)
{
    struct change_history *history = &reader->reading->history;
    unsigned kept = 0;
    VEC_EACH (change, &history->changes)
        if (change->seq == 0 || !runs_have_output(&reader->runs, change->run))
            history->changes.items[kept++] = *change;
    history->changes.len = kept;
}

static bool has_found_any(const struct reader *reader, struct error *error)
{
    const struct gaps *gaps = &reader->reading->gaps;
    if (reader->recognised || (reader->has_output && !reader->planned))
        return true;
    if (reader->planned && gaps->of[GAP_UNREADABLE].count > 0)
        return error_set(error,
                         "it is an output that is damaged, or whose members are out of order; \"jq -c .\" mends that");
    if (reader->planned)
        return error_set(error, "it is the output of a plan or a dry run, whose changes were not made");
    if (gaps->of[GAP_BINARY].count > 0)
        return error_set(error, "it is neither UTF-8 nor gzip; convert UTF-16, or unpack another kind of archive");
    if (gaps->of[GAP_UNREADABLE].count > 0)
        return error_set(error,
                         "its changes, from line %zu on, are damaged or not in JSON; a log in text cannot be read",
                         gaps->of[GAP_UNREADABLE].first_line);
    return error_set(error, "it has no JSON log or JSON output of ekstagd");
}

bool history_read(FILE *input, struct history_reading *reading, struct error *error)
{
    struct reader reader = {.reading = reading, .runs.since = reading->since};
    const struct json_record_visitor visitor = {on_record, on_other, on_binary, &reader};
    bool good = json_records_read(input, &visitor, error) && has_found_any(&reader, error);
    end_output(&reader);
    if (good) {
        prefer_outputs(&reader);
        history_sum_up(&reading->history);
        runs_find_gaps(&reader.runs, &reading->gaps);
    }
    runs_done(&reader.runs);
    return good;
}
