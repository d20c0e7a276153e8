#include "cli/survey.h"

static bool has_no_lines(const void *context, uint32_t node)
{
    const struct outlook *outlook = context;
    return pipeline_last_line(outlook->pipeline, node) < outlook->now - DAY;
}

bool survey_open(struct survey *survey, const struct config *config, struct error *err)
{
    struct outlook *outlook = &survey->outlook;
    struct extent extent;
    *outlook = (struct outlook){.config = config, .memory = &survey->memory, .is_unknown = has_no_lines, outlook};
    if (!site_open(&survey->site, config, err) || !model_load(config, &survey->model, err) ||
        !forecaster_load(config, &survey->forecaster, err) ||
        !store_extent(survey->site.store, FOREVER, &extent, err) ||
        !(outlook->ledger = ledger_open(config->state_dir, err)) ||
        !ledger_recall(outlook->ledger, memory_restore, &survey->memory, err))
        return false;
    outlook->now = extent.count ? extent.last : clock_now();
    outlook->store = survey->site.store;
    outlook->forecaster = survey->forecaster;
    outlook->pipeline = pipeline_new(survey->site.rules, survey->model);
    outlook->tracker = tracker_new(outlook->pipeline, store_nodes(outlook->store), (struct tracker_hooks){0});
    return true;
}

void survey_close(struct survey *survey)
{
    auto_tracker(&survey->outlook.tracker);
    auto_pipeline(&survey->outlook.pipeline);
    auto_ledger(&survey->outlook.ledger);
    memory_clear(&survey->memory);
    auto_forecaster(&survey->forecaster);
    auto_model(&survey->model);
    site_close(&survey->site);
}
