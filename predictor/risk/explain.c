#include "risk/explain.h"

enum { MAX_PRECEDENTS = 1000, KIND_VOTERS = 7 };

static int strongest_first(const void *left, const void *right)
{
    const struct reason *a = left, *b = right;
    return a->score_effect != b->score_effect ? ORDER(b->score_effect, a->score_effect)
                                              : ORDER(b->last.time, a->last.time);
}

void explain_risk(struct scorer *scorer, const window *events, float offences, size_t most, reason_list *reasons)
{
    struct risk whole = scorer_score(scorer, events, offences);
    AUTO(map) struct map tried = {0};
    AUTO(free) window without = {0};
    for (size_t i = events->len; i--;) {
        size_t before = tried.len;
        if (map_number(&tried, events->at[i].token) < before)
            continue;
        without.len = 0;
        EACH (event, *events)
            if (event->token != events->at[i].token)
                PUSH(without, *event);
        struct risk rest = scorer_score(scorer, &without, offences);
        struct reason reason = {events->at[i], events->len - without.len, whole.score - rest.score,
                                whole.within[WITHIN_A_DAY] - rest.within[WITHIN_A_DAY]};
        if (reason.score_effect > 0)
            PUSH(*reasons, reason);
    }
    SORT(*reasons, strongest_first);
    reasons->len = MIN(reasons->len, most);
}

static void signs_in(const struct model *model, const window *events, id_list *tokens)
{
    EACH (event, *events)
        if (signs_has(&LAST(model->members).signs, model->vocabulary, event->token))
            PUSH(*tokens, event->token);
    SORT(*tokens, ids_ascending);
    FILTER(token, *tokens, token == &LAST(*tokens) || token[0] != token[1]);
}

static int most_alike_first(const void *left, const void *right)
{
    const struct likeness *a = left, *b = right;
    return a->similarity != b->similarity ? ORDER(b->similarity, a->similarity)
                                          : ORDER(b->precedent->time, a->precedent->time);
}

void explain_precedents(const struct model *model, const window *events, size_t most, likeness_list *alike)
{
    AUTO(free) id_list tokens = {0};
    signs_in(model, events, &tokens);
    EACH (precedent, model->precedents) {
        size_t shared = 0;
        EACH (token, tokens)
            shared += precedent->tokens.len &&
                      bsearch(token, precedent->tokens.at, precedent->tokens.len, sizeof *token, ids_ascending);
        if (shared)
            PUSH(*alike,
                 (struct likeness){precedent, (float)shared / (float)(tokens.len + precedent->tokens.len - shared)});
    }
    SORT(*alike, most_alike_first);
    alike->len = MIN(alike->len, most);
}

const char *explain_kind(const struct model *model, const window *events)
{
    AUTO(free) likeness_list alike = {0};
    explain_precedents(model, events, KIND_VOTERS, &alike);
    const char *best = "failure";
    float most = 0;
    EACH (candidate, alike) {
        float votes = 0;
        EACH (voter, alike)
            votes += voter->precedent->kind == candidate->precedent->kind ? voter->similarity : 0;
        if (votes > most) {
            most = votes;
            best = candidate->precedent->kind;
        }
    }
    return best;
}

void precedents_collect(struct model *model, const struct examples *examples, const struct nodes *nodes)
{
    AUTO(map) struct map seen = {0};
    AUTO(free) window events = {0};
    for (size_t i = examples->list.len; i-- && model->precedents.len < MAX_PRECEDENTS;) {
        const struct example *example = &examples->list.at[i];
        size_t before = seen.len;
        if (example->failure == NONE || map_number(&seen, example->failure) < before)
            continue;
        const struct failure *failure = &examples->failures.at[example->failure];
        struct precedent precedent = {names_keep(&model->text, span_of(nodes->names.at[failure->node])),
                                      names_keep(&model->text, span_of(failure->kind)), failure->time};
        examples_window(examples, example, &events);
        signs_in(model, &events, &precedent.tokens);
        if (precedent.tokens.len)
            PUSH(model->precedents, precedent);
    }
}
