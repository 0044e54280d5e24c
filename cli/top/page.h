/* page.h - an overview as lines of text. All of it is escaped, and can go straight to a terminal.
 */
#pragma once

#include "cli/top/overview.h"
#include "common/array.h"

enum pane_id {
    PANE_DEVICES,
    PANE_RUNNING,
    PANE_QUEUE,
    PANE_COUNT,
};

struct pane {
    const char *title;
    const char *headings; /* NULL if there are no rows */
    TG_ARRAY(const char *) rows;
};

struct page {
    const char *summary;
    struct pane panes[PANE_COUNT];
    struct tg_arena arena;
};

/* Columns are cut or left out to suit the width, unless that is 0. A line may still be longer. */
struct page page_lay_out(const struct overview *overview, size_t width);
void page_fini(struct page *page);
