#include "common/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/text.h"

TG_PRINTF(2, 0) static void write_line(const char *prefix, const char *format, va_list args)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, args);
    char *printable = tg_text_printable(message);
    fprintf(stderr, "%s: %s\n", prefix, printable);
    free(printable);
}

TG_PRINTF(2, 0) static void write_dated_line(const char *level, const char *format, va_list args)
{
    time_t now = time(NULL);
    struct tm utc;
    char prefix[64];
    size_t used = strftime(prefix, sizeof prefix, "%FT%TZ ", gmtime_r(&now, &utc));
    snprintf(prefix + used, sizeof prefix - used, "%s", level);
    write_line(prefix, format, args);
}

void tg_log_info(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_dated_line("info", format, args);
    va_end(args);
}

void tg_log_warning(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_dated_line("warning", format, args);
    va_end(args);
}

void tg_complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line(program_invocation_short_name, format, args);
    va_end(args);
}
