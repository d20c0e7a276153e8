/* The figures of `srisk evaluate --html`. */
#include "report/figures.h"

#include <math.h>

static double part_of(const json_t *row, const char *estimate, const char *part)
{
    return json_get_number(json_object_get(row, estimate), part);
}

static struct point recall_and_precision(const json_t *row)
{
    return (struct point){100 * part_of(row, "recall_1m", "value"), 100 * part_of(row, "precision", "value")};
}

static void draw_precision(buffer *page, const json_t *report)
{
    struct chart chart = {page, {"Failures caught a minute ahead, %", 0, 100}, {"Alarms that came true, %", 0, 100}};
    AUTO(free) point_list curve = {0};
    const json_t *row;
    size_t i;
    chart_begin(&chart, "Precision against recall");
    json_array_foreach (json_object_get(report, "sweep"), i, row)
        if (json_get_number(row, "alarms"))
            PUSH(curve, recall_and_precision(row));
    chart_line(&chart, 0, &curve);
    json_array_foreach (json_object_get(report, "methods"), i, row)
        if (i < SERIES && json_get_number(row, "alarms"))
            chart_mark(&chart, i, recall_and_precision(row), json_get_text(row, "method"));
    chart_end(&chart);
}

static void draw_leads(buffer *page, const json_t *caught)
{
    static const usec ends[] = {5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 4 * HOUR, FOREVER};
    static const char *const labels[COUNT(ends)] = {"1–5 min", "5–15 min", "15–30 min", "30–60 min", "1–4 h", "4–24 h"};
    double counts[COUNT(ends)] = {0}, most = 5;
    const json_t *failure;
    size_t i;
    json_array_foreach (caught, i, failure) {
        size_t bin = 0;
        while (json_get_time(failure, "lead") > ends[bin])
            bin++;
        most = fmax(most, ++counts[bin]);
    }
    const size_t bins = COUNT(ends);
    struct chart chart = {page, {"From the alarm to the failure", 0, (double)bins, labels}, {"Failures", 0, most}};
    chart_begin(&chart, "Lead times");
    for (size_t bin = 0; bin < bins; bin++)
        chart_bar(&chart, bin, counts[bin]);
    chart_end(&chart);
}

static void draw_calibration(buffer *page, const json_t *bands)
{
    struct chart chart = {page, {"Forecast risk, %", 0, 100}, {"Came true, %", 0, 100}};
    const json_t *band;
    size_t i;
    chart_begin(&chart, "Calibration");
    chart_segment(&chart, GUIDE, (struct point){0, 0}, (struct point){100, 100});
    json_array_foreach (bands, i, band) {
        double risk = 100 * json_get_number(band, "mean_risk");
        chart_segment(&chart, 0, (struct point){risk, 100 * part_of(band, "came_true", "low")},
                      (struct point){risk, 100 * part_of(band, "came_true", "high")});
        chart_mark(&chart, 0, (struct point){risk, 100 * part_of(band, "came_true", "value")},
                   i ? NULL : "a band of risk, with its 95% interval; the diagonal is perfect");
    }
    chart_end(&chart);
}

enum { DRAINING, CHECKPOINTING, POLICIES };

static struct point threshold_and_net(const json_t *row, size_t policy)
{
    return (struct point){100 * json_get_number(row, "threshold"),
                          part_of(row, "net", "value") +
                              (policy == CHECKPOINTING ? json_get_number(row, "checkpointing") : 0)};
}

static void draw_savings(buffer *page, const json_t *sweep, const json_t *chosen)
{
    static const char *const names[POLICIES] = {"draining alone, at the model's threshold",
                                                "if all jobs checkpoint too"};
    struct chart chart = {page, {"Alarm at a risk of, %", 0, 100}, {"Node-hours saved less lost"}};
    point_list curves[POLICIES] = {0};
    for (size_t policy = 0; policy < POLICIES; policy++)
        for (size_t i = 0; i <= json_array_size(sweep); i++) {
            struct point point = threshold_and_net(i ? json_array_get(sweep, i - 1) : chosen, policy);
            chart.y.low = fmin(chart.y.low, point.y);
            chart.y.high = fmax(chart.y.high, point.y);
            if (i)
                PUSH(curves[policy], point);
        }
    chart_begin(&chart, "Node-hours against threshold");
    chart_segment(&chart, GUIDE, (struct point){0, 0}, (struct point){100, 0});
    for (size_t policy = 0; policy < POLICIES; policy++) {
        chart_line(&chart, policy, &curves[policy]);
        chart_mark(&chart, policy, threshold_and_net(chosen, policy), names[policy]);
        free(curves[policy].at);
    }
    chart_end(&chart);
}

void figures_of_evaluation(buffer *page, const json_t *report)
{
    const json_t *model = json_array_get(json_object_get(report, "methods"), 0);
    buffer_printf(page, "<div class=figures>\n");
    if (model) {
        draw_precision(page, report);
        draw_leads(page, json_object_get(report, "caught"));
    }
    if (json_object_get(report, "calibration"))
        draw_calibration(page, json_object_get(report, "calibration"));
    if (json_object_get(model, "net"))
        draw_savings(page, json_object_get(report, "sweep"), model);
    buffer_printf(page, "</div>\n");
}
