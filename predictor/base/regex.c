#include "base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_LIMIT = 200000 };

struct regex {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
};

struct regex *regex_compile(struct span pattern, struct error *err)
{
    int problem;
    size_t offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern.at, pattern.len, 0, &problem, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[160];
        pcre2_get_error_message(problem, message, sizeof message);
        return FAIL_NULL(err, "bad pattern '%.*s': %s at character %zu", SHOWN(pattern), message, offset + 1);
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    struct regex *regex = NEW(struct regex, 1);
    *regex = (struct regex){code, pcre2_match_data_create_from_pattern(code, NULL), pcre2_match_context_create(NULL)};
    pcre2_set_match_limit(regex->limits, MATCH_LIMIT);
    return regex;
}

void regex_free(struct regex *regex)
{
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    free(regex);
}

bool regex_match(struct regex *regex, struct span text)
{
    return pcre2_match(regex->code, (PCRE2_SPTR)text.at, text.len, 0, 0, regex->match, regex->limits) > 0;
}

int regex_group_number(const struct regex *regex, const char *name)
{
    int number = pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)name);
    return MAX(number, -1);
}

struct span regex_group(const struct regex *regex, struct span text, int number)
{
    if (number < 0)
        return SPAN("");
    const size_t *bounds = pcre2_get_ovector_pointer(regex->match) + 2 * (size_t)number;
    return bounds[0] == PCRE2_UNSET || bounds[1] < bounds[0] ? SPAN("")
                                                             : span_between(text.at + bounds[0], text.at + bounds[1]);
}
