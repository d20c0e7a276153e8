#include "outcome/note.h"

#include <math.h>

const char *const cause_names[CAUSES] = {NULL, "unknown", "job", "node", "fleet"};

void verdict_add_json(const struct verdict *verdict, enum job_state state, json_t *object)
{
    json_object_update_new(object, json_pack("{s:s, s:s?, s:o, s:o}", "state", job_state_names[state], "cause",
                                             cause_names[verdict->cause % CAUSES], "cause_node",
                                             json_words(*verdict->node ? verdict->node : NULL), "fault",
                                             json_words(*verdict->fault ? verdict->fault : NULL)));
}

/* A name may not bring a separator, a quote or a control character with it. */
static void add_pair(buffer *note, const char *key, const char *value)
{
    if (!value || !*value)
        return;
    buffer_printf(note, ",%s=", key);
    for (; *value; value++)
        buffer_add(note, is_letter(*value) || is_digit(*value) || strchr("._-+", *value) ? value : "_", 1);
}

char *note_text(const struct verdict *verdict, const char *did)
{
    buffer note = {0};
    buffer_printf(&note, "srisk:run=%lld", (long long)(verdict->start / SECOND));
    if (!isnan(verdict->problem))
        buffer_printf(&note, ",p=%.2f", verdict->problem);
    add_pair(&note, "did", did);
    add_pair(&note, "cause", cause_names[verdict->cause % CAUSES]);
    add_pair(&note, "node", verdict->node);
    add_pair(&note, "fault", verdict->fault);
    return note.at;
}

/* Ours starts with the note's first key, so that a word such as srisk:checkpoint=USR1 is left alone. */
static char *merge_words(const char *note, const char *text)
{
    AUTO(free) char *mark = span_copy((struct span){note, strcspn(note, "=") + 1});
    const char *old = strstr(text, mark);
    if (old)
        return string_printf("%.*s%s%s", (int)(old - text), text, note, old + strcspn(old, " \t\n;\"'"));
    return string_printf("%s%s%s", text, *text ? " " : "", note);
}

char *note_merge(const void *note, const char *comment)
{
    AUTO(json) json_t *value = json_loads(comment, JSON_DECODE_ANY, NULL);
    AUTO(free) char *merged = NULL;
    struct span text = span_trim(span_of(comment));
    /* Into JSON the note is spliced as text, so that the rest keeps its spelling. It needs no escapes. */
    if (!(json_is_object(value) || json_is_array(value) || json_is_string(value)) || strstr(comment, "srisk:run=") ||
        strstr(comment, "srisk:risk="))
        merged = merge_words(note, comment);
    else if (json_is_string(value))
        merged = string_printf("%.*s %s\"", (int)text.len - 1, text.at, (const char *)note);
    else
        merged = string_printf("%.*s%s%s\"%s\"%c", (int)text.len - 1, text.at,
                               json_object_size(value) || json_array_size(value) ? "," : "",
                               json_is_object(value) ? "\"srisk\":" : "", (const char *)note, text.at[text.len - 1]);
    return strcmp(merged, comment) != 0 ? TAKE(merged) : NULL;
}
