/* progress.h - the last line of standard error as a progress bar. Nothing is drawn unless that is
 * a terminal with this process in its foreground, nor for work that is over in a moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool progress_is_visible(void);

/* `fraction` is NAN for text without a bar. Call it as often as is convenient. */
void progress_show(double fraction, const char *text);

/* Call it before printing anything else. The next progress_show() draws the line again. */
void progress_clear(void);

/* A reporter for transfer.h, whose context is one of these. */
struct progress_of_transfer {
    const char *verb;
    uint64_t total_bytes;
};
void progress_report_transfer(void *context, uint64_t done_bytes);
