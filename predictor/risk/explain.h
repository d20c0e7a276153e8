/* Why a node is at risk: the events that raise its score most, and the past failures that looked like it. */
#pragma once

#include "risk/scorer.h"

/* The events with one token, and how far the risk within a day falls without them. */
struct reason {
    struct event last;
    size_t times;
    float score_effect, risk_effect;
};
typedef ARRAY(struct reason) reason_list;

/* Up to `most` reasons that raise the risk, strongest first. */
void explain_risk(struct scorer *scorer, const window *events, float offences, size_t most, reason_list *reasons);

struct likeness {
    const struct precedent *precedent;
    float similarity; /* the share of their signs that both have */
};
typedef ARRAY(struct likeness) likeness_list;

/* Finds up to `most` precedents, most alike first. */
void explain_precedents(const struct model *model, const window *events, size_t most, likeness_list *alike);
/* The kind of failure that those like this window mostly came to. */
const char *explain_kind(const struct model *model, const window *events);

/* Keeps the latest failures that had signs in the model. */
void precedents_collect(struct model *model, const struct examples *examples, const struct nodes *nodes);
