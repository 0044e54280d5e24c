#include "cli/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "common/alloc.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

enum {
    BAR_COLUMNS = 24
};

static const double redraw_s = 0.1;

/* There is one standard error, so there is one of these. */
static struct {
    bool drawn;
    double next_s; /* 0 before the first call */
} line;

bool progress_is_visible(void)
{
    const char *kind = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return false;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

static char *with_bar(double fraction, const char *text)
{
    char bar[BAR_COLUMNS + 1] = "";
    fraction = TG_CLAMP(fraction, 0, 1);
    for (int i = 0; i < BAR_COLUMNS; i++)
        bar[i] = i + 1 <= fraction * BAR_COLUMNS ? '#' : '.';
    return tg_format("[%s] %3d%%  %s", bar, (int)(100 * fraction), text);
}

void progress_show(double fraction, const char *text)
{
    double now_s = tg_monotonic_s();
    if (line.next_s == 0)
        line.next_s = now_s + redraw_s;
    if (now_s < line.next_s || !progress_is_visible())
        return;
    line.next_s = now_s + redraw_s / 2;
    line.drawn = true;

    char *whole = isnan(fraction) ? tg_strdup(text) : with_bar(fraction, text);
    char *printable = tg_text_printable(whole);
    fputc('\r', stderr);
    terminal_print_within(printable, terminal_columns(STDERR_FILENO) - 1, stderr);
    fputs("\033[K", stderr);
    free(printable);
    free(whole);
}

void progress_clear(void)
{
    if (line.drawn)
        fputs("\r\033[K", stderr);
    line.drawn = false;
}

void progress_report_transfer(void *context, uint64_t done_bytes)
{
    const struct progress_of_transfer *transfer = context;
    char *text = tg_format("%s %s", transfer->verb, tg_size_text(transfer->total_bytes).text);
    progress_show((double)done_bytes / (double)TG_MAX(transfer->total_bytes, 1), text);
    free(text);
}
