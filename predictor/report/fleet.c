/* The figures of `srisk report`. */
#include "report/figures.h"

enum { MAP_WIDTH = 1000, LABEL_WIDTH = 110, LABEL_HEIGHT = 14 };

/* A node has the last shade whose state it is in, or whose risk it reaches. */
static const struct shade {
    const char *class, *name, *state;
    double risk;
} shades[] = {{"calm", "risk under 5%", "ok", 0},  {"r1", "5% to 20%", "", 0.05},
              {"r2", "20% or more", "", 0.2},      {"r3", "at risk", "at-risk", 2},
              {"failed", "failed", "failed", 2},   {"planned", "planned outage", "planned", 2},
              {"unknown", "unknown", "unknown", 2}};

static size_t shade_of(const json_t *node)
{
    size_t shade = COUNT(shades) - 1;
    while (shade && strcmp(shades[shade].state, json_get_text(node, "state")) != 0 &&
           json_get_number(node, "risk") < shades[shade].risk)
        shade--;
    return shade;
}

static void draw_cell(buffer *page, const json_t *node, struct point at, double pitch)
{
    buffer_printf(page, "<rect class=%s x=%.1f y=%.1f width=%.1f height=%.1f><title>", shades[shade_of(node)].class,
                  at.x, at.y, pitch * 0.88, pitch * 0.88);
    html_text(page, json_get_text(node, "node"));
    buffer_printf(page, ": %s", json_get_text(node, "state"));
    if (json_is_number(json_object_get(node, "risk")))
        buffer_printf(page, ", risk %.0f%%", 100 * json_get_number(node, "risk"));
    buffer_printf(page, "</title></rect>\n");
}

void figure_of_fleet(buffer *page, const json_t *nodes)
{
    /* Round rows keep the numbers in names lined up. The map stays wider than it is high, so that it fits a screen. */
    size_t count = json_array_size(nodes), columns = 50, counts[COUNT(shades)] = {0}, i;
    while (3 * count > 2 * columns * columns)
        columns *= 2;
    double pitch = (double)(MAP_WIDTH - LABEL_WIDTH) / (double)columns;
    size_t rows = (count + columns - 1) / columns, labelled = pitch < LABEL_HEIGHT ? columns / 50 * 5 / 2 : 1;
    const json_t *node;
    buffer_printf(page, "<figure><svg viewBox='0 -4 %d %.0f'>\n", MAP_WIDTH, (double)rows * pitch + LABEL_HEIGHT);
    json_array_foreach (nodes, i, node) {
        size_t row = i / columns;
        struct point at = {LABEL_WIDTH + (double)(i % columns) * pitch, (double)row * pitch};
        if (i % (columns * labelled) == 0) {
            AUTO(free) char *tag =
                string_printf("text x=%d y=%.1f text-anchor=end", LABEL_WIDTH - 6, at.y + pitch / 2 + 4);
            html_element(page, tag, json_get_text(node, "node"));
        }
        draw_cell(page, node, at, pitch);
        counts[shade_of(node)]++;
    }
    buffer_printf(page, "</svg><div class=legend>");
    for (size_t shade = 0; shade < COUNT(shades); shade++)
        buffer_printf(page, "<span><svg viewBox='-1 -1 11 11'><rect class=%s width=9 height=9 /></svg>%s (%zu)</span>",
                      shades[shade].class, shades[shade].name, counts[shade]);
    buffer_printf(page, "</div></figure>\n");
}

void figure_of_risk(buffer *page, const point_list *risks, double hours)
{
    struct chart chart = {page, {"Hours before this report", -hours, 0}, {"Risk", 0, 1}, .wide = true};
    chart_begin(&chart, NULL);
    chart_line(&chart, 0, risks);
    chart_end(&chart);
}
