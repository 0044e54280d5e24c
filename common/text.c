#include "common/text.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "common/buffer.h"
#include "common/macros.h"

/* The length of the UTF-8 sequence at `bytes`, or 0 if there is none. mbrtowc() would make the
 * answer depend on the locale, and it accepts code points that JSON does not. */
static size_t decode(const unsigned char *bytes, uint32_t *point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};

    *point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    *point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < smallest[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point < 0xa0);
}

static char *escape(const char *text, bool keep_controls)
{
    struct tg_buffer out = {0};
    const unsigned char *at = (const unsigned char *)text;
    while (*at) {
        uint32_t point;
        size_t length = decode(at, &point);
        if (length > 0 && (keep_controls || !is_control(point))) {
            tg_buffer_append(&out, at, length);
            at += length;
        } else {
            tg_buffer_printf(&out, "\\x%02x", *at++);
        }
    }
    return tg_buffer_take(&out);
}

char *tg_text_printable(const char *text)
{
    return escape(text, false);
}

char *tg_text_utf8(const char *text)
{
    return escape(text, true);
}

bool tg_text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool tg_text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t wanted = strlen(suffix);
    return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

static size_t distance(const char *word, const char *name)
{
    size_t row[64];
    size_t length = strnlen(word, TG_COUNT(row) - 1);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (const char *end = name + strnlen(name, TG_COUNT(row) - 1); name < end; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t changed =
                diagonal + (tolower((unsigned char)word[i - 1]) != tolower((unsigned char)*name));
            diagonal = row[i];
            row[i] = TG_MIN(changed, TG_MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

size_t tg_text_nearest(const char *word, const char *const *names, size_t count)
{
    size_t nearest = 0;
    for (size_t i = 1; i < count; i++)
        if (distance(word, names[i]) < distance(word, names[nearest]))
            nearest = i;
    return nearest;
}

const char *tg_text_meant(const char *word, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count && *word; i++)
        if (tg_text_starts_with(names[i], word))
            return names[i];
    const char *nearest = names[tg_text_nearest(word, names, count)];
    return distance(word, nearest) <= TG_MIN(strlen(word) / 2, (size_t)2) ? nearest : NULL;
}
