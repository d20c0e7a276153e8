#include "report/chart.h"

#include <math.h>

enum { LEFT = 62, RIGHT = 14, TOP = 12, BOTTOM = 42, MOST_TICKS = 6 };

static struct point size_of(const struct chart *chart)
{
    return chart->wide ? (struct point){1000, 130} : (struct point){480, 290};
}

static struct point place(const struct chart *chart, struct point at)
{
    struct point size = size_of(chart);
    return (struct point){LEFT + (at.x - chart->x.low) / (chart->x.high - chart->x.low) * (size.x - LEFT - RIGHT),
                          TOP + (chart->y.high - at.y) / (chart->y.high - chart->y.low) * (size.y - TOP - BOTTOM)};
}

/* 1, 2 or 5 times a power of ten. */
static double tick_step(const struct axis *axis, double most)
{
    double least = (axis->high - axis->low) / most, power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void draw_y_axis(struct chart *chart)
{
    struct axis *y = &chart->y;
    y->high = fmax(y->high, y->low + 1);
    double step = tick_step(y, chart->wide ? 2 : MOST_TICKS);
    long first = lround(floor(y->low / step)), last = lround(ceil(y->high / step));
    *y = (struct axis){y->title, (double)first * step, (double)last * step};
    for (long tick = first; tick <= last; tick++) {
        double at = place(chart, (struct point){0, (double)tick * step}).y;
        buffer_printf(chart->page, "<path class=grid d='M%d %.1fH%g'/><text x=%d y=%.1f text-anchor=end>%g</text>",
                      LEFT, at, size_of(chart).x - RIGHT, LEFT - 6, at + 4, (double)tick * step);
    }
    buffer_printf(chart->page, "<text transform='translate(12 %g) rotate(-90)' text-anchor=middle>%s</text>",
                  (TOP + size_of(chart).y - BOTTOM) / 2, y->title);
}

static void draw_x_axis(const struct chart *chart)
{
    const struct axis *x = &chart->x;
    struct point size = size_of(chart);
    double step = x->labels ? 1 : tick_step(x, MOST_TICKS + 2);
    for (long tick = lround(ceil(x->low / step)); tick <= lround(floor(x->high / step)) - !!x->labels; tick++) {
        AUTO(free) char *number = string_printf("%g", (double)tick * step);
        buffer_printf(chart->page, "<text x=%.1f y=%g text-anchor=middle>%s</text>",
                      place(chart, (struct point){(double)tick * step + (x->labels ? 0.5 : 0)}).x, size.y - BOTTOM + 17,
                      x->labels ? x->labels[tick] : number);
    }
    buffer_printf(chart->page, "<text x=%g y=%g text-anchor=middle>%s</text>", (LEFT + size.x - RIGHT) / 2, size.y - 6,
                  x->title);
}

void chart_begin(struct chart *chart, const char *caption)
{
    buffer_printf(chart->page, "<figure>");
    if (caption)
        html_element(chart->page, "figcaption", caption);
    buffer_printf(chart->page, "<svg viewBox='0 0 %g %g'>", size_of(chart).x, size_of(chart).y);
    draw_y_axis(chart);
    draw_x_axis(chart);
}

static void draw_path(const struct chart *chart, const char *class, size_t series, const point_list *points)
{
    buffer_printf(chart->page, "<polyline class='%s s%zu' points='", class, series);
    EACH (point, *points)
        buffer_printf(chart->page, "%.1f,%.1f ", place(chart, *point).x, place(chart, *point).y);
    buffer_printf(chart->page, "'/>");
}

void chart_line(const struct chart *chart, size_t series, const point_list *points)
{
    draw_path(chart, "line", series, points);
}

void chart_segment(const struct chart *chart, size_t series, struct point from, struct point to)
{
    draw_path(chart, "thin", series, &(point_list){(struct point[]){from, to}, 2});
}

static void draw_shape(buffer *out, size_t series, struct point at)
{
    static const char *const shapes[SERIES] = {"m-6 0a6 6 0 0 0 12 0a6 6 0 0 0-12 0",
                                               "m-4-4h8v8h-8",
                                               "m0-5l5 9h-10",
                                               "m0-6l6 6l-6 6l-6-6",
                                               "m0 5l5-9h-10",
                                               "m-6-2h12v4h-12"};
    buffer_printf(out, "<path class='mark s%zu' d='M%.1f %.1f%sz'/>", series, at.x, at.y, shapes[series]);
}

void chart_mark(struct chart *chart, size_t series, struct point at, const char *name)
{
    draw_shape(chart->page, series, place(chart, at));
    if (!name)
        return;
    buffer_printf(&chart->legend, "<span><svg viewBox='-7 -7 14 14'>");
    draw_shape(&chart->legend, series, (struct point){0});
    buffer_printf(&chart->legend, "</svg>");
    html_text(&chart->legend, name);
    buffer_printf(&chart->legend, "</span>");
}

void chart_bar(const struct chart *chart, size_t stretch, double height)
{
    struct point top = place(chart, (struct point){(double)stretch + 0.1, height}),
                 foot = place(chart, (struct point){(double)stretch + 0.9, 0});
    buffer_printf(chart->page, "<path class='mark s0' d='M%.1f %.1fH%.1fV%.1fH%.1fz'/>", top.x, top.y, foot.x, foot.y,
                  top.x);
}

void chart_end(struct chart *chart)
{
    buffer_printf(chart->page, "</svg><div class=legend>%s</div></figure>\n", buffer_text(&chart->legend));
    free(chart->legend.at);
}
