/* Logs in every built-in form and through a pattern, and then each line's shape, rule and stored form. */
#include "fuzz.h"

#include "events/rules.h"
#include "events/shape.h"
#include "ingest/logfile.h"
#include "store/block.h"

static void check_stored_form(const struct line *line)
{
    static struct block_writer writer;
    struct block_reader reader;
    block_add(&writer, line);
    block_open(&reader, block_finish(&writer, BLOCK_FAST).data);
    if (!block_next(&reader) || reader.line.time != line->time || !span_equal(reader.line.message, line->message))
        abort();
    block_close(&reader);
}

static void take(void *rules, const struct line *line)
{
    struct shape shape;
    float number;
    shape_of(line->tag, line->message, &shape);
    for (size_t i = 0; i < shape.fields; i++)
        field_number(shape.field[i], &number);
    rules_match(rules, line);
    check_stored_form(line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct rules *rules;
    static struct regex *pattern;
    struct error err;
    if (!rules) {
        rules = rules_load(NULL, &err);
        pattern = reading_pattern("^(?<node>\\S+) (?<time>[^|]+)\\|((?<tag>\\w+):)?(?<message>.*)", false, &err);
    }
    struct reading reading = {.pattern = size % 4 == 0 ? pattern : NULL,
                              .node = size % 4 == 1 ? "n1" : NULL,
                              .trust = TRUST_ORIGIN,
                              .take = take,
                              .context = rules};
    AUTO(input) struct input *input = input_open(as_file((struct span){(const char *)data, size}), &err);
    if (input)
        logfile_read(&reading, input, &(struct tally){0}, &err);
    return 0;
}
