/* A chart in SVG: begin it, draw in the units of its axes, and end it. Series differ in both colour and shape. */
#pragma once

#include "report/html.h"

struct axis {
    const char *title;
    double low, high;
    const char *const *labels; /* of the stretches from 0 to 1, 1 to 2 and so on; or NULL for numbers */
};

struct chart {
    buffer *page;
    struct axis x, y;
    bool wide; /* as the page, and low */
    buffer legend;
};

struct point {
    double x, y;
};
typedef ARRAY(struct point) point_list;

enum { SERIES = 6, GUIDE = SERIES - 1 };

/* `caption` may be NULL. Widens the y axis to round numbers. */
void chart_begin(struct chart *chart, const char *caption);
void chart_line(const struct chart *chart, size_t series, const point_list *points);
void chart_segment(const struct chart *chart, size_t series, struct point from, struct point to);
/* A `name` that is not NULL goes into the legend. */
void chart_mark(struct chart *chart, size_t series, struct point at, const char *name);
void chart_bar(const struct chart *chart, size_t stretch, double height);
void chart_end(struct chart *chart);
