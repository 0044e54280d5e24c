/* screen.h - a page on the whole terminal, with a part of each pane in view. Only one may be open.
 * If the process is interrupted, terminated or suspended, ncurses puts the terminal back. */
#pragma once

#include "cli/top/page.h"

struct screen_view;

/* NULL unless standard input and output are a terminal that can move its cursor. */
struct screen_view *screen_open(void);
void screen_close(struct screen_view *view);

size_t screen_width(void);

/* The warning takes the place of the keys' help; it may be NULL, and must be escaped. */
void screen_draw(struct screen_view *view, const struct page *page, const char *warning);

/* Acts on what has been typed, and on a change of size. False if the user wants to quit. */
bool screen_take_keys(struct screen_view *view);
