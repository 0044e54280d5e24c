#include "cli/checkup.h"

#include <stdarg.h>

#include "common/units.h"

static const char *const names[] = {
    [FINDING_OK] = "ok",
    [FINDING_SKIPPED] = "skipped",
    [FINDING_WARNING] = "warning",
    [FINDING_PROBLEM] = "problem",
};

void checkup_note(struct checkup *checkup, const char *check, enum finding finding, const char *fix,
                  const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_array_append_new(checkup->findings,
                          json_pack("{s:s, s:s, s:o, s:o}", "check", check, "status",
                                    names[finding], "text", tg_json_text(text), "fix",
                                    tg_json_text(fix)));
    checkup->counts[finding]++;
}

void checkup_disk(struct checkup *checkup, uint64_t free_bytes, uint64_t reserve_bytes)
{
    static const char fix[] = "free some space, or lower trigad's --max-files and --max-logs";
    struct tg_short_text left = tg_size_text(free_bytes);
    struct tg_short_text reserve = tg_size_text(reserve_bytes);
    if (free_bytes < reserve_bytes)
        checkup_note(checkup, "disk", FINDING_PROBLEM, fix,
                     "%s is free, and new jobs are refused below %s", left.text, reserve.text);
    else if (free_bytes / 4 < reserve_bytes)
        checkup_note(checkup, "disk", FINDING_WARNING, fix,
                     "%s is free, and new jobs will be refused below %s", left.text, reserve.text);
    else
        checkup_note(checkup, "disk", FINDING_OK, NULL, "%s is free", left.text);
}
