#include "common/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "common/text.h"

/* systemd names the stream in a variable, which outlives a redirection. */
static bool goes_to_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat info;
    if (!journal || fstat(STDERR_FILENO, &info) < 0)
        return false;
    char stream[48];
    snprintf(stream, sizeof stream, "%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
    return strcmp(stream, journal) == 0;
}

TG_PRINTF(3, 0)
static void write_line(int priority, const char *prefix, const char *format, va_list args)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, args);
    char *printable = tg_text_printable(message);
    if (goes_to_journal())
        fprintf(stderr, "<%d>%s\n", priority, printable);
    else
        fprintf(stderr, "%s: %s\n", prefix, printable);
    free(printable);
}

TG_PRINTF(2, 0) static void write_dated_line(int priority, const char *format, va_list args)
{
    time_t now = time(NULL);
    struct tm utc;
    char prefix[64];
    size_t used = strftime(prefix, sizeof prefix, "%FT%TZ ", gmtime_r(&now, &utc));
    snprintf(prefix + used, sizeof prefix - used, "%s", priority == LOG_INFO ? "info" : "warning");
    write_line(priority, prefix, format, args);
}

void tg_log_info(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_dated_line(LOG_INFO, format, args);
    va_end(args);
}

void tg_log_warning(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_dated_line(LOG_WARNING, format, args);
    va_end(args);
}

void tg_complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line(LOG_ERR, program_invocation_short_name, format, args);
    va_end(args);
}
