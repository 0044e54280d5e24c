#include "sim/chart.h"

#include <stdlib.h>

#include "common/fs.h"
#include "common/macros.h"
#include "common/text.h"

enum {
    WIDTH = 960,
    LEFT = 64,
    PLOT_WIDTH = 650,
    PLOT_HEIGHT = 230,
    TOP = 76,
    PANEL_HEIGHT = 320,
    LEGEND_LEFT = LEFT + PLOT_WIDTH + 24,
    LEGEND_STEP = 22,
};

/* Okabe and Ito's colours, which colour-blind readers can tell apart. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000"};

static void add_text(struct chart *chart, double x, double y, const char *style, const char *text)
{
    tg_buffer_printf(&chart->svg, "<text x='%.1f' y='%.1f' %s>", x, y, style);
    char *printable = tg_text_printable(text);
    for (const char *byte = printable; *byte; byte++) {
        if (*byte == '<' || *byte == '>' || *byte == '&')
            tg_buffer_printf(&chart->svg, "&#%d;", *byte);
        else
            tg_buffer_append(&chart->svg, byte, 1);
    }
    free(printable);
    tg_buffer_printf(&chart->svg, "</text>\n");
}

static void add_rule(struct chart *chart, double x, double y, int width, int height)
{
    tg_buffer_printf(&chart->svg, "<path d='M%.1f %.1fl%d %d' stroke='#dddddd'/>\n", x, y, width,
                     height);
}

/* Leaves the element open for its points. */
static void begin_line(struct chart *chart, size_t line)
{
    tg_buffer_printf(&chart->svg,
                     "<polyline fill='none' stroke='%s' stroke-width='1.6' stroke-linejoin='round'"
                     "%s points='",
                     colours[line % TG_COUNT(colours)],
                     line < TG_COUNT(colours) ? "" : " stroke-dasharray='5 3'");
}

static int panel_bottom(const struct chart *chart)
{
    return TOP + (chart->panels - 1) * PANEL_HEIGHT + PLOT_HEIGHT;
}

void chart_init(struct chart *chart, int panel_count, size_t line_count, const char *title)
{
    *chart = (struct chart){0};
    int height = TOP + TG_MAX(panel_count * PANEL_HEIGHT - 30, (int)line_count * LEGEND_STEP);
    tg_buffer_printf(&chart->svg,
                     "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
                     "viewBox='0 0 %d %d' font-family='sans-serif' font-size='12'>\n"
                     "<rect width='%d' height='%d' fill='white'/>\n",
                     WIDTH, height, WIDTH, height, WIDTH, height);
    add_text(chart, LEFT, 28, "font-size='16' font-weight='bold'", title);
}

void chart_add_legend(struct chart *chart, size_t line, const char *label)
{
    int y = TOP + 8 + (int)line * LEGEND_STEP;
    begin_line(chart, line);
    tg_buffer_printf(&chart->svg, "%d,%d %d,%d'/>\n", LEGEND_LEFT, y, LEGEND_LEFT + 22, y);
    add_text(chart, LEGEND_LEFT + 28, y + 4, "", label);
}

void chart_add_panel(struct chart *chart, const char *title, const char *x_label)
{
    chart->panels++;
    int bottom = panel_bottom(chart);
    add_text(chart, LEFT, bottom - PLOT_HEIGHT - 14, "font-size='14'", title);
    add_text(chart, LEFT + PLOT_WIDTH / 2.0, bottom + 38, "text-anchor='middle'", x_label);

    static const char *const labels[] = {"0%", "25%", "50%", "75%", "100%"};
    for (int i = 0; i < (int)TG_COUNT(labels); i++) {
        double y = bottom - PLOT_HEIGHT * i / 4.0;
        add_rule(chart, LEFT, y, PLOT_WIDTH, 0);
        add_text(chart, LEFT - 8, y + 4, "text-anchor='end'", labels[i]);
    }
}

void chart_add_tick(struct chart *chart, double at, const char *label)
{
    double x = LEFT + at * PLOT_WIDTH;
    add_rule(chart, x, panel_bottom(chart), 0, -PLOT_HEIGHT);
    add_text(chart, x, panel_bottom(chart) + 18, "text-anchor='middle'", label);
}

void chart_add_line(struct chart *chart, size_t line, const double shares[CHART_POINTS])
{
    begin_line(chart, line);
    for (int i = 0; i < CHART_POINTS; i++)
        tg_buffer_printf(&chart->svg, "%.1f,%.1f ", LEFT + PLOT_WIDTH * i / (CHART_POINTS - 1.0),
                         panel_bottom(chart) - PLOT_HEIGHT * shares[i]);
    tg_buffer_printf(&chart->svg, "'/>\n");
}

int chart_finish(struct chart *chart, const char *path, struct tg_error *err)
{
    tg_buffer_printf(&chart->svg, "</svg>\n");
    int status = tg_replace_file(path, chart->svg.data, chart->svg.size, 0666, err);
    tg_buffer_fini(&chart->svg);
    return status;
}
