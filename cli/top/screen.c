#include "cli/top/screen.h"

#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <term.h>
#include <unistd.h>

#undef columns /* term.h has a macro for each capability. */

#include "cli/terminal.h"
#include "common/macros.h"

#define CONTROL(letter) ((letter)&0x1f)

enum {
    FRAME_LINES = 2, /* the summary and the help; in a pane, its title and its headings */
    LAST_ROW = 1 << 30,
};

static const char help[] = "q quit  Tab next list  z zoom  arrows scroll";

struct screen_view {
    SCREEN *terminal;
    enum pane_id focus;
    bool is_zoomed;
    int first_rows[PANE_COUNT];
    int rows_in_view; /* of the pane with the focus */
};

/* newterm() would leak on a terminal that it does not know, and write to one that is too simple. */
static bool can_move_cursor(void)
{
    int verdict;
    if (setupterm(NULL, STDOUT_FILENO, &verdict) != OK)
        return false;
    bool can = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return can;
}

struct screen_view *screen_open(void)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !can_move_cursor())
        return NULL;
    setlocale(LC_CTYPE, "C.UTF-8"); /* As in terminal.c, which measures the text. */
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        return NULL;
    struct screen_view *view = TG_NEW(struct screen_view);
    view->terminal = terminal;
    raw();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    return view;
}

void screen_close(struct screen_view *view)
{
    endwin();
    delscreen(view->terminal);
    free(view);
}

size_t screen_width(void)
{
    return (size_t)COLS;
}

static void draw_line(int line, attr_t look, const char *text)
{
    mvhline(line, 0, ' ' | look, COLS);
    attrset(look);
    addnstr(text, (int)terminal_bytes_within(text, (size_t)COLS));
    attrset(A_NORMAL);
}

static int wanted_lines(const struct pane *pane)
{
    return pane->headings ? FRAME_LINES + (int)pane->rows.count : 1;
}

/* Dealt out one at a time, so that what a short pane leaves goes to the long ones. A terminal that
 * has no room for a row of each shows only one pane. */
static void share_lines(const struct screen_view *view, const struct page *page, int *heights)
{
    int spare = LINES - FRAME_LINES;
    if (view->is_zoomed || spare < PANE_COUNT * (FRAME_LINES + 1)) {
        heights[view->focus] = spare;
        return;
    }
    for (int round = 0; round < LINES; round++) {
        for (int id = 0; id < PANE_COUNT && spare > 0; id++) {
            if (heights[id] < wanted_lines(&page->panes[id])) {
                heights[id]++;
                spare--;
            }
        }
    }
}

static void draw_pane(struct screen_view *view, const struct pane *pane, enum pane_id id, int top,
                      int height)
{
    int count = (int)pane->rows.count;
    int shown = TG_CLAMP(height - FRAME_LINES, 0, count);
    int first = TG_CLAMP(view->first_rows[id], 0, count - shown);
    view->first_rows[id] = first;
    if (id == view->focus)
        view->rows_in_view = shown;

    char *title = shown > 0 && shown < count
                      ? tg_format("%s (rows %d-%d)", pane->title, first + 1, first + shown)
                      : tg_strdup(pane->title);
    draw_line(top, id == view->focus ? A_REVERSE | A_BOLD : A_UNDERLINE | A_BOLD, title);
    free(title);
    if (shown > 0)
        draw_line(top + 1, A_BOLD, pane->headings);
    for (int i = 0; i < shown; i++)
        draw_line(top + FRAME_LINES + i, A_NORMAL, pane->rows.items[first + i]);
}

void screen_draw(struct screen_view *view, const struct page *page, const char *warning)
{
    int heights[PANE_COUNT] = {0};
    share_lines(view, page, heights);
    erase();
    draw_line(0, A_NORMAL, page->summary);
    int top = 1;
    for (enum pane_id id = 0; id < PANE_COUNT; id++) {
        if (heights[id] <= 0)
            continue;
        draw_pane(view, &page->panes[id], id, top, heights[id]);
        top += heights[id];
    }
    draw_line(LINES - 1, warning ? A_REVERSE : A_DIM, warning ? warning : help);
    refresh();
}

static int rows_moved_by(const struct screen_view *view, int key)
{
    switch (key) {
    case KEY_DOWN:
    case 'j':
        return 1;
    case KEY_UP:
    case 'k':
        return -1;
    case KEY_NPAGE:
    case ' ':
        return view->rows_in_view;
    case KEY_PPAGE:
    case 'b':
        return -view->rows_in_view;
    case KEY_END:
    case 'G':
        return LAST_ROW;
    case KEY_HOME:
    case 'g':
        return -LAST_ROW;
    default:
        return 0;
    }
}

bool screen_take_keys(struct screen_view *view)
{
    for (int key; (key = getch()) != ERR;) {
        if (key == 'q' || key == 'Q' || key == CONTROL('C'))
            return false;
        if (key == '\t')
            view->focus = (view->focus + 1) % PANE_COUNT;
        else if (key == KEY_BTAB)
            view->focus = (view->focus + PANE_COUNT - 1) % PANE_COUNT;
        else if (key == 'z')
            view->is_zoomed = !view->is_zoomed;
        else if (key == CONTROL('L'))
            clearok(curscr, true);
        else if (key == CONTROL('Z'))
            kill(0, SIGTSTP);
        int *first = &view->first_rows[view->focus];
        *first = (int)TG_CLAMP((int64_t)*first + rows_moved_by(view, key), 0, LAST_ROW);
    }
    return true;
}
