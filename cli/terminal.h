/* terminal.h - how much room there is on a terminal, and how much text takes. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "common/error.h"

/* 0 if the descriptor is not a terminal. */
size_t terminal_columns(int fd);

/* These three take text that tg_text_printable() has made. */
size_t terminal_width(const char *text);
size_t terminal_bytes_within(const char *text, size_t columns); /* of the start that fits */

/* Prints as much as fits, ending with "..." if that is not all. Returns the columns used. */
size_t terminal_print_within(const char *text, size_t columns, FILE *out);

/* Prints a line that may hold users' text, with its control characters escaped. */
void terminal_say(const char *format, ...) TG_PRINTF(1, 2);

/* For "%d job%s". */
static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}
