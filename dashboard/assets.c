#include "dashboard/assets.h"

#include <string.h>

#include "common/embed.h"
#include "common/macros.h"

TG_EMBED_TEXT(index_html, "dashboard/web/index.html");
TG_EMBED_TEXT(frame_css, "dashboard/web/styles/frame.css");
TG_EMBED_TEXT(widgets_css, "dashboard/web/styles/widgets.css");
TG_EMBED_TEXT(timeline_css, "dashboard/web/styles/timeline.css");
TG_EMBED_TEXT(icon_svg, "dashboard/web/icon.svg");
TG_EMBED_TEXT(chart_library_js, CHART_JS);
TG_EMBED_TEXT(app_js, "dashboard/web/app.js");
TG_EMBED_TEXT(charts_js, "dashboard/web/charts.js");
TG_EMBED_TEXT(dom_js, "dashboard/web/dom.js");
TG_EMBED_TEXT(format_js, "dashboard/web/format.js");
TG_EMBED_TEXT(route_js, "dashboard/web/route.js");
TG_EMBED_TEXT(widgets_js, "dashboard/web/widgets.js");
TG_EMBED_TEXT(overview_js, "dashboard/web/pages/overview.js");
TG_EMBED_TEXT(timeline_js, "dashboard/web/pages/timeline.js");
TG_EMBED_TEXT(nodes_js, "dashboard/web/pages/nodes.js");
TG_EMBED_TEXT(node_js, "dashboard/web/pages/node.js");
TG_EMBED_TEXT(jobs_js, "dashboard/web/pages/jobs.js");
TG_EMBED_TEXT(job_js, "dashboard/web/pages/job.js");
TG_EMBED_TEXT(predictions_js, "dashboard/web/pages/predictions.js");
TG_EMBED_TEXT(usage_js, "dashboard/web/pages/usage.js");

static const char style[] = "text/css; charset=utf-8";
static const char script[] = "text/javascript; charset=utf-8";

static const struct asset assets[] = {
    {"/", "text/html; charset=utf-8", index_html},
    {"/styles/frame.css", style, frame_css},
    {"/styles/widgets.css", style, widgets_css},
    {"/styles/timeline.css", style, timeline_css},
    {"/icon.svg", "image/svg+xml", icon_svg},
    {"/chart-library.js", script, chart_library_js},
    {"/app.js", script, app_js},
    {"/charts.js", script, charts_js},
    {"/dom.js", script, dom_js},
    {"/format.js", script, format_js},
    {"/route.js", script, route_js},
    {"/widgets.js", script, widgets_js},
    {"/pages/overview.js", script, overview_js},
    {"/pages/timeline.js", script, timeline_js},
    {"/pages/nodes.js", script, nodes_js},
    {"/pages/node.js", script, node_js},
    {"/pages/jobs.js", script, jobs_js},
    {"/pages/job.js", script, job_js},
    {"/pages/predictions.js", script, predictions_js},
    {"/pages/usage.js", script, usage_js},
};

const struct asset *assets_find(const char *path)
{
    for (size_t i = 0; i < TG_COUNT(assets); i++)
        if (strcmp(assets[i].path, path) == 0)
            return &assets[i];
    return NULL;
}
