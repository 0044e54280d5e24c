/* chart.h - line charts of shares, from 0 to 100%, one above the other in an SVG document. */
#pragma once

#include "common/buffer.h"

enum {
    CHART_POINTS = 160 /* of each line, evenly spaced */
};

struct chart {
    struct tg_buffer svg;
    int panels; /* begun so far */
};

void chart_init(struct chart *chart, int panel_count, size_t line_count, const char *title);
void chart_add_legend(struct chart *chart, size_t line, const char *label);

/* Ticks and lines go to the latest panel. A tick is `at` a share of the width. */
void chart_add_panel(struct chart *chart, const char *title, const char *x_label);
void chart_add_tick(struct chart *chart, double at, const char *label);
void chart_add_line(struct chart *chart, size_t line, const double shares[CHART_POINTS]);

/* Writes the document, and releases the chart whether or not that works. */
int chart_finish(struct chart *chart, const char *path, struct tg_error *err);
