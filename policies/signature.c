#include "policies/signature.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "common/rng.h"
#include "common/text.h"

/* The text is "1:" and then the levels in hex and the numbers, all separated by colons. A number
 * that follows a word has a slash and that word's hash after it. */
static const char version = '1';

/* What these run is the program: they say little about the time by themselves. */
static const char *const launchers[] = {
    "python", "pypy", "sh",      "bash", "dash", "zsh",  "perl", "ruby",     "node",
    "julia",  "lua",  "Rscript", "java", "env",  "nice", "time", "torchrun", "mpirun",
};

uint64_t signature_hash(uint64_t seed, const void *data, size_t size)
{
    /* FNV-1a. Mixing in the size keeps ("ab", "c") apart from ("a", "bc"). */
    const unsigned char *bytes = data;
    uint64_t hash = seed ^ 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3U;
    return tg_mix64(hash + size);
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
    return signature_hash(seed, text, text ? strlen(text) : 0);
}

static bool is_launcher(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    for (size_t i = 0; i < TG_COUNT(launchers); i++) {
        size_t length = strlen(launchers[i]);
        if (strncmp(name, launchers[i], length) == 0 &&
            !name[length + strspn(name + length, "0123456789.")])
            return true;
    }
    return false;
}

/* The program is the first word that is neither a launcher nor one of a launcher's settings. */
static uint64_t hash_program(uint64_t seed, const struct signature_source *source)
{
    for (size_t i = 0; i < source->argc; i++) {
        const char *word = source->argv[i];
        size_t length = strcspn(word, " \t\n"); /* sh -c "train --steps 5" runs train */
        bool is_setting =
            *word == '-' || isdigit((unsigned char)*word) || memchr(word, '=', length);
        if (!is_launcher(word) && (i == 0 || !is_setting))
            return signature_hash(seed, word, length);
    }
    return hash_text(seed, source->argc ? source->argv[0] : NULL);
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* Of a decimal number that starts with a digit. strtod() alone would read "0x10" as hex. */
static size_t number_length(const char *text)
{
    size_t length = count_digits(text);
    if (text[length] == '.' && count_digits(text + length + 1))
        length += 1 + count_digits(text + length + 1);
    if (text[length] == 'e' || text[length] == 'E') {
        size_t digits_at = length + 1 + (text[length + 1] == '-' || text[length + 1] == '+');
        if (count_digits(text + digits_at))
            length = digits_at + count_digits(text + digits_at);
    }
    return length;
}

/* The letters that a number follows: "steps" in "--max-steps=50" and in "STEPS 50". */
struct word {
    char letters[32]; /* in lower case; the last ones, if there are more */
};

static struct word last_word(const char *start, const char *end)
{
    struct word word = {0};
    while (end > start && strchr("= ", end[-1]))
        end--;
    const char *first = end;
    while (first > start && isalpha((unsigned char)first[-1]) &&
           (size_t)(end - first) < sizeof word.letters - 1)
        first--;
    for (size_t i = 0; first + i < end; i++)
        word.letters[i] = (char)tolower((unsigned char)first[i]);
    return word;
}

static void keep_number(struct signature *signature, const char *text, size_t length,
                        const struct word *word)
{
    char digits[64];
    snprintf(digits, sizeof digits, "%.*s", (int)TG_MIN(length, sizeof digits - 1), text);
    if (*word->letters)
        signature->words[signature->number_count] = 1 + hash_text(0, word->letters) % UINT16_MAX;
    signature->numbers[signature->number_count++] = fminf(strtof(digits, NULL), FLT_MAX);
}

static uint64_t hash_without_numbers(uint64_t hash, const char *word)
{
    for (;;) {
        size_t plain = strcspn(word, "0123456789");
        hash = signature_hash(hash, word, plain);
        word += plain;
        if (!*word)
            return tg_mix64(hash); /* the end of a word is not a number */
        word += number_length(word);
    }
}

/* Keeps either the numbers that stand alone, as in "--steps=50", or those inside an argument. */
static void keep_numbers(struct signature *signature, const char *argument, const char *previous,
                         bool alone)
{
    const char *number = strpbrk(argument, "0123456789");
    while (number && signature->number_count < SIGNATURE_MAX_NUMBERS) {
        size_t length = number_length(number);
        struct word word = number == argument ? last_word(previous, strchr(previous, 0))
                                              : last_word(argument, number);

        /* A seed often rises along with the size in a series of runs, and would be taken for it. */
        bool is_seed = tg_text_ends_with(word.letters, "seed");
        if (!is_seed && alone == (number == argument || strchr("= ", number[-1])))
            keep_number(signature, number, length, &word);
        number = strpbrk(number + length, "0123456789");
    }
}

struct signature signature_make(const struct signature_source *source)
{
    struct signature signature = {0};
    uint64_t user = tg_mix64(source->user + UINT64_C(1));
    uint64_t program = hash_program(hash_text(user, source->identity), source);

    uint64_t exact = program + SIGNATURE_EXACT;
    uint64_t pattern = program + SIGNATURE_PATTERN;
    for (size_t i = 0; i < source->argc; i++) {
        const char *word = source->argv[i];
        exact = hash_text(exact, word);
        pattern = i ? hash_without_numbers(pattern, word) : hash_text(pattern, word);
    }
    for (size_t i = 1; i < source->argc; i++)
        keep_numbers(&signature, source->argv[i], source->argv[i - 1], true);
    for (size_t i = 1; i < source->argc; i++)
        keep_numbers(&signature, source->argv[i], source->argv[i - 1], false);

    bool named = source->name && *source->name;
    signature.levels[SIGNATURE_EXACT] = exact;
    signature.levels[SIGNATURE_PATTERN] = pattern;
    signature.levels[SIGNATURE_NAME] =
        named ? hash_text(user + SIGNATURE_NAME, source->name) : program + SIGNATURE_NAME;
    signature.levels[SIGNATURE_USER] = user;
    return signature;
}

struct signature_text signature_text(const struct signature *signature)
{
    struct signature_text out = {{version}};
    size_t used = 1;
    for (size_t i = 0; i < SIGNATURE_LEVELS; i++)
        used +=
            snprintf(out.text + used, sizeof out.text - used, ":%" PRIx64, signature->levels[i]);
    for (size_t i = 0; i < signature->number_count; i++) {
        used += snprintf(out.text + used, sizeof out.text - used, ":%.9g", signature->numbers[i]);
        if (signature->words[i])
            used += snprintf(out.text + used, sizeof out.text - used, "/%x", signature->words[i]);
    }
    return out;
}

/* Returns the text after it. */
static char *parse_number(const char *text, struct signature *signature)
{
    char *end;
    size_t index = signature->number_count++;
    signature->numbers[index] = strtof(text, &end);
    if (end[0] == '/' && isxdigit((unsigned char)end[1]))
        signature->words[index] = (uint16_t)strtoul(end + 1, &end, 16);
    return end;
}

int signature_parse(const char *text, struct signature *signature, struct tg_error *err)
{
    *signature = (struct signature){0};
    const char *rest = text + (*text == version);
    size_t fields = 0;
    while (*text == version && rest[0] == ':' && isxdigit((unsigned char)rest[1]) &&
           fields < SIGNATURE_LEVELS + SIGNATURE_MAX_NUMBERS) {
        char *end;
        if (fields < SIGNATURE_LEVELS)
            signature->levels[fields] = strtoull(rest + 1, &end, 16);
        else
            end = parse_number(rest + 1, signature);
        rest = end;
        fields++;
    }
    if (*rest || fields < SIGNATURE_LEVELS)
        return tg_fail(err, EINVAL, "'%s' is not a signature of version %c", text, version);
    return 0;
}
