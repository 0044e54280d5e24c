#include "cli/terminal.h"

#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "common/text.h"

enum {
    USUAL_COLUMNS = 80
};

size_t terminal_columns(int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) < 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

/* The text is UTF-8 whatever the user's locale is. Loading that one waits until it is needed. */
static size_t measure_character(const char *text, size_t *width)
{
    static bool has_locale;
    *width = 1;
    if ((unsigned char)*text < 0x80)
        return 1;
    if (!has_locale)
        has_locale = setlocale(LC_CTYPE, "C.UTF-8") != NULL;

    wchar_t character;
    int length = mbtowc(&character, text, MB_CUR_MAX);
    if (length <= 0)
        return 1;
    if (wcwidth(character) >= 0)
        *width = (size_t)wcwidth(character);
    return (size_t)length;
}

/* The bytes of the longest start of the text that fits, and the columns that they take. */
static size_t fit(const char *text, size_t columns, size_t *used)
{
    size_t bytes = 0;
    for (*used = 0; text[bytes];) {
        size_t width;
        size_t length = measure_character(text + bytes, &width);
        if (*used + width > columns)
            break;
        *used += width;
        bytes += length;
    }
    return bytes;
}

size_t terminal_width(const char *text)
{
    size_t used;
    fit(text, SIZE_MAX, &used);
    return used;
}

size_t terminal_bytes_within(const char *text, size_t columns)
{
    size_t used;
    return fit(text, columns, &used);
}

size_t terminal_print_within(const char *text, size_t columns, FILE *out)
{
    size_t used;
    bool is_whole = text[fit(text, columns, &used)] == '\0';
    const char *ending = is_whole || columns < strlen("...") ? "" : "...";
    fprintf(out, "%.*s%s", (int)fit(text, columns - strlen(ending), &used), text, ending);
    return used + strlen(ending);
}

void terminal_say(const char *format, ...)
{
    char *line;
    va_list args;
    va_start(args, format);
    if (vasprintf(&line, format, args) < 0)
        abort();
    va_end(args);

    char *printable = tg_text_printable(line);
    puts(printable);
    free(printable);
    free(line);
}
