/* The pictures of srisk's pages, drawn from the same JSON that its commands print. */
#pragma once

#include "common/json.h"
#include "report/chart.h"

/* evaluation.c: whichever figures a report of `srisk evaluate` has the numbers for. */
void figures_of_evaluation(buffer *page, const json_t *report);

/* fleet.c */
/* A cell for each row of `srisk show nodes`. */
void figure_of_fleet(buffer *page, const json_t *nodes);
/* `risks` has hours, up to 0 for now, and probabilities. */
void figure_of_risk(buffer *page, const point_list *risks, double hours);
