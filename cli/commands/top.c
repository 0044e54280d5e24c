#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/terminal.h"
#include "cli/top/lookout.h"
#include "cli/top/screen.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

enum {
    OPTION_ONCE = 1,
    OPTION_EVERY,
};

enum {
    REDRAW_MS = 1000 /* even if nothing comes, to say so */
};

static const double shortest_pause_s = 0.1;
static const double longest_pause_s = 3600;
static const double late_s = 2;

static const struct tg_option options[] = {
    {OPTION_ONCE, "once", NULL, "print it once, as it does without a terminal", 0},
    {OPTION_EVERY, "every", "TIME", "the pause between updates (default: 1s)", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga top [--once] [--every TIME]",
    .summary = "Shows the devices, the running jobs and the queue, live.",
    .groups = {options},
    .details =
        "Tab chooses a list, z shows it alone, the arrow and page keys scroll it, and q quits.\n"
        "BOOKED is what jobs hold, and BUSY what the device itself reports. DONE, LEFT and VALUES\n"
        "follow what a job writes to $TRIGA_PROGRESS, as in:\n\n"
        "  echo \"progress=3/10 loss=0.42\" > \"$TRIGA_PROGRESS\"",
};

struct top {
    bool once;
    double pause_s;
    struct overview *overview; /* the latest */
    struct tg_error failure;   /* of the last look; zeroed if that went well */
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct top *top = context;
    if (id == OPTION_ONCE) {
        top->once = true;
        return 0;
    }
    if (tg_parse_duration(value, &top->pause_s, err) < 0)
        return -1;
    if (top->pause_s < shortest_pause_s || top->pause_s > longest_pause_s)
        return tg_fail(err, EINVAL, "it must be from 100ms to 1h");
    return 0;
}

static void print_once(const struct overview *overview)
{
    struct page page = page_lay_out(overview, terminal_columns(STDOUT_FILENO));
    puts(page.summary);
    for (const struct pane *pane = page.panes; pane < page.panes + PANE_COUNT; pane++) {
        printf("\n%s\n", pane->title);
        if (pane->headings)
            puts(pane->headings);
        TG_FOREACH (row, &pane->rows)
            puts(*row);
    }
    page_fini(&page);
}

/* NULL while the overview is current. */
static char *describe_delay(const struct top *top)
{
    double age_s = tg_monotonic_s() - top->overview->taken_s;
    const char *cause = top->failure.message;
    if (!*cause && age_s < top->pause_s + late_s)
        return NULL;
    char *printable = tg_text_printable(*cause ? cause : "the daemon does not answer");
    char *warning = tg_format("This is %s old: %s", tg_duration_text(age_s).text, printable);
    free(printable);
    return warning;
}

static void draw(const struct top *top, struct screen_view *view)
{
    struct page page = page_lay_out(top->overview, screen_width());
    char *warning = describe_delay(top);
    screen_draw(view, &page, warning);
    free(warning);
    page_fini(&page);
}

static void collect(struct top *top, struct lookout *lookout)
{
    struct overview *found = lookout_collect(lookout, &top->failure);
    if (!found)
        return;
    overview_destroy(top->overview);
    top->overview = found;
}

static void watch(struct top *top, struct screen_view *view, struct lookout *lookout)
{
    do {
        draw(top, view);
        struct pollfd fds[] = {{STDIN_FILENO, POLLIN, 0}, {lookout_fd(lookout), POLLIN, 0}};
        poll(fds, TG_COUNT(fds), REDRAW_MS);
        if (fds[0].revents & (POLLHUP | POLLERR))
            return;
        if (fds[1].revents)
            collect(top, lookout);
    } while (screen_take_keys(view));
}

static int show(struct top *top, struct cli *cli, struct tg_error *err)
{
    if (cli->json) {
        cli->result = overview_json(top->overview, cli->address);
        return 0;
    }
    struct screen_view *view = top->once ? NULL : screen_open();
    if (!view) {
        print_once(top->overview);
        return 0;
    }
    struct lookout *lookout = lookout_start(cli, top->pause_s, err);
    if (lookout)
        watch(top, view, lookout);
    screen_close(view);
    if (!lookout)
        return -1;
    lookout_stop(lookout);
    return 0;
}

int command_top(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    struct top top = {.pause_s = 1};
    if (cli_parse_bare(cli, &syntax, argc, argv, take_option, &top, err) < 0)
        return -1;
    top.overview = overview_take(cli, err);
    int status = top.overview ? show(&top, cli, err) : -1;
    overview_destroy(top.overview);
    return status;
}
