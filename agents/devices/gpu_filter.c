#include "agents/devices/gpu_filter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS ", \t\r\n"

struct entry {
    const char *text;
    size_t length; /* 0 at the end of the list */
};

static struct entry entry_at(const char *text)
{
    text += strspn(text, SEPARATORS);
    return (struct entry){text, strcspn(text, SEPARATORS)};
}

static struct entry next_entry(struct entry entry)
{
    return entry_at(entry.text + entry.length);
}

static bool is_word(struct entry entry, const char *word)
{
    return entry.length == strlen(word) && strncasecmp(entry.text, word, entry.length) == 0;
}

static bool is_number(struct entry entry)
{
    return entry.length > 0 && strspn(entry.text, "0123456789") == entry.length;
}

static bool is_valid(struct entry entry)
{
    bool is_uuid =
        strncasecmp(entry.text, "GPU-", 4) == 0 || strncasecmp(entry.text, "MIG-", 4) == 0;
    return (is_uuid && entry.length > 4) || is_number(entry) || is_word(entry, "all");
}

int gpu_filter_check(const char *list, struct tg_error *err)
{
    struct entry entry = entry_at(list);
    if (is_word(entry, "none") && next_entry(entry).length == 0)
        return 0;
    while (is_valid(entry))
        entry = next_entry(entry);
    if (entry.length > 0)
        return tg_fail(err, EINVAL,
                       "'%.*s' names no GPU; use numbers or UUIDs, as in 0,2 or GPU-8f3a, or all, "
                       "or none",
                       (int)entry.length, entry.text);
    return 0;
}

bool gpu_filter_allows(const char *list, uint32_t number, const char *uuid)
{
    if (!list)
        return true;
    for (struct entry entry = entry_at(list); is_valid(entry); entry = next_entry(entry))
        if (is_number(entry)
                ? strtoul(entry.text, NULL, 10) == number
                : is_word(entry, "all") || !strncasecmp(entry.text, uuid, entry.length))
            return true;
    return false;
}

bool gpu_filter_is_empty(const char *list)
{
    return list && !is_valid(entry_at(list));
}
