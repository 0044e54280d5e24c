#include "daemon/server/sharing/settings.h"

#include <ctype.h>
#include <errno.h>
#include <grp.h>
#include <math.h>
#include <pwd.h>
#include <string.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/server/access/users.h"

enum {
    OPTION_USER = SHARING_FIRST_OPTION,
    OPTION_GROUP,
    OPTION_DEFAULT_TIME,
    OPTION_MAX_TIME,
    OPTION_HALF_LIFE,
    OPTION_TOLERANCE,
    OPTION_QUARANTINE,
};

static const char everybody[] = "default";
static const char device_prefix[] = "device-";
static const char between_members[] = " +";

const struct sharing_settings sharing_default_settings = {
    .half_life_s = 86400,
    .tolerance = 0.03,
    .quarantine_s = 600,
};

const struct tg_option sharing_options[] = {
    {OPTION_USER, "user", "SPEC",
     "a user's weight and limits, as in ada:weight=2,gpu=4; the name 'default' sets everybody's. "
     "The keys are weight, cpu, mem, gpu, fpga, device-TYPE, running, queued, stored, default-time "
     "and max-time; repeatable",
     0},
    {OPTION_GROUP, "group", "SPEC",
     "limits on a group's sum, as in vision:members=ada+bob,gpu=8; without members, the system's "
     "group of that name; repeatable",
     0},
    {OPTION_DEFAULT_TIME, "default-time", "TIME",
     "the time limit of a job that states none (default: the maximum)", 0},
    {OPTION_MAX_TIME, "max-time", "TIME", "refuse a longer time limit (default none)", 0},
    {OPTION_HALF_LIFE, "fair-share", "TIME",
     "the half-life of the usage that decides whose turn it is, or none (default 24h)", 0},
    {OPTION_TOLERANCE, "share-tolerance", "SHARE",
     "the policy chooses among users whose usage is this close (default 0.03)", 0},
    {OPTION_QUARANTINE, "quarantine", "TIME",
     "close a node or device that keeps failing jobs for this long, or none (default 10m)", 0},
    {0},
};

static bool is_none(const char *value)
{
    return strcasecmp(value, "none") == 0;
}

static int parse_time(const char *value, double *seconds, struct tg_error *err)
{
    *seconds = 0;
    return is_none(value) ? 0 : tg_parse_duration(value, seconds, err);
}

static int parse_bytes(const char *value, uint64_t *most, struct tg_error *err)
{
    *most = CORE_NO_LIMIT;
    return is_none(value) ? 0 : tg_parse_size(value, most, err);
}

static int parse_count(const char *value, uint64_t *most, struct tg_error *err)
{
    int64_t count = 0;
    int status = is_none(value) ? 0 : tg_parse_integer(value, 0, INT32_MAX, &count, err);
    *most = is_none(value) ? CORE_NO_LIMIT : (uint64_t)count;
    return status;
}

static int parse_thousandths(const char *value, uint64_t *most, struct tg_error *err)
{
    double amount = 0;
    int status = is_none(value) ? 0 : tg_parse_real(value, 0, 1e9, &amount, err);
    *most = is_none(value) ? CORE_NO_LIMIT : (uint64_t)llround(amount * SHAPE_WHOLE);
    return status;
}

static int take_limit(struct terms *terms, const char *resource, const char *value,
                      struct tg_error *err)
{
    size_t index = 0;
    while (index < terms->limit_count && strcmp(terms->limits[index].resource, resource) != 0)
        index++;
    if (index == TERMS_MAX_LIMITS)
        return tg_fail(err, EINVAL, "at most %d resources may have limits", TERMS_MAX_LIMITS);
    if (!*resource || strlen(resource) >= SHAPE_TYPE_BYTES)
        return tg_fail(err, EINVAL, "a device's type has from 1 to %d letters",
                       SHAPE_TYPE_BYTES - 1);
    terms->limit_count += index == terms->limit_count;
    snprintf(terms->limits[index].resource, SHAPE_TYPE_BYTES, "%s", resource);
    return strcmp(resource, CORE_MEMORY_RESOURCE) == 0
               ? parse_bytes(value, &terms->limits[index].most, err)
               : parse_thousandths(value, &terms->limits[index].most, err);
}

static bool names_a_resource(const char *key)
{
    return strcmp(key, CORE_CPU_RESOURCE) == 0 || strcmp(key, CORE_MEMORY_RESOURCE) == 0 ||
           strcmp(key, CORE_RUNNING_RESOURCE) == 0 || strcmp(key, "gpu") == 0 ||
           strcmp(key, "fpga") == 0;
}

static int take_key(struct terms *terms, bool is_group, const char *key, const char *value,
                    struct tg_error *err)
{
    if (names_a_resource(key))
        return take_limit(terms, key, value, err);
    if (tg_text_starts_with(key, device_prefix))
        return take_limit(terms, key + strlen(device_prefix), value, err);
    if (strcmp(key, "queued") == 0)
        return parse_count(value, &terms->queued, err);
    if (strcmp(key, "stored") == 0)
        return parse_bytes(value, &terms->stored_bytes, err);
    if (!is_group && strcmp(key, "weight") == 0)
        return tg_parse_real(value, 0.001, 1e6, &terms->weight, err);
    if (!is_group && strcmp(key, "default-time") == 0)
        return parse_time(value, &terms->default_time_s, err);
    if (!is_group && strcmp(key, "max-time") == 0)
        return parse_time(value, &terms->max_time_s, err);
    return tg_fail(err, EINVAL,
                   "no such key; use cpu, mem, gpu, fpga, device-TYPE, running, queued, stored%s",
                   is_group ? " or members" : ", weight, default-time or max-time");
}

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (size_t end = strlen(text); end > 0 && text[end - 1] == ' '; end--)
        text[end - 1] = '\0';
    return text;
}

/* As in a configuration file, a key may be in any case and have _ for -. */
static char *canonical_key(char *text)
{
    for (char *letter = text; *letter; letter++)
        *letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
    return trim(text);
}

/* `copy` is of the entry, and is cut up. */
static int take_fields(struct terms *terms, bool is_group, const char *entry, char *copy,
                       struct tg_error *err)
{
    char *rest = copy;
    const char *name = trim(strsep(&rest, ":"));
    if (users_check_name(name, err) < 0)
        return tg_fail(err, EINVAL, "'%s' does not start with a name; write NAME:KEY=VALUE,...",
                       entry);
    snprintf(terms->name, sizeof terms->name, "%s", name);
    while (rest && *trim(rest)) {
        char *value = strsep(&rest, ",");
        const char *key = canonical_key(strsep(&value, "="));
        if (!value)
            return tg_fail(err, EINVAL, "%s: '%s' has no value; write KEY=VALUE%s", name, key,
                           is_group ? ", and join members with +" : "");
        if (is_group && strcmp(key, "members") == 0)
            terms->members = entry + (value - copy);
        else if (take_key(terms, is_group, key, trim(value), err) < 0)
            return tg_fail_within(err, "%s: %s", name, key);
    }
    return 0;
}

/* Changes only what the entry states. */
static int apply_entry(struct terms *terms, bool is_group, const char *entry, struct tg_error *err)
{
    char *copy = tg_strdup(entry);
    int status = take_fields(terms, is_group, entry, copy, err);
    free(copy);
    return status;
}

static bool is_for(const char *entry, const char *name)
{
    entry += strspn(entry, " ");
    return strcspn(entry, ": ") == strlen(name) && tg_text_starts_with(entry, name);
}

static const struct terms unlimited = {
    .weight = 1,
    .queued = CORE_NO_LIMIT,
    .stored_bytes = CORE_NO_LIMIT,
};

static int add_entry(struct sharing_entries *entries, bool is_group, const char *entry,
                     struct tg_error *err)
{
    struct terms terms = unlimited;
    if (apply_entry(&terms, is_group, entry, err) < 0)
        return -1;
    for (size_t i = 0; i < entries->count; i++)
        if (is_for(entries->items[i], terms.name))
            return tg_fail(err, EINVAL, "%s is given twice; put all the keys in one", terms.name);
    if (is_group && !terms.members && !getgrnam(terms.name))
        return tg_fail(err, EINVAL, "this host has no group named %s; add members=NAME+NAME",
                       terms.name);
    if (entries->count == SHARING_MAX_ENTRIES)
        return tg_fail(err, EINVAL, "it may be given at most %d times", SHARING_MAX_ENTRIES);
    entries->items[entries->count++] = entry;
    return 0;
}

int sharing_take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct sharing_settings *settings = context;
    switch (id) {
    case OPTION_USER:
        return add_entry(&settings->users, false, value, err);
    case OPTION_GROUP:
        return add_entry(&settings->groups, true, value, err);
    case OPTION_DEFAULT_TIME:
        return parse_time(value, &settings->default_time_s, err);
    case OPTION_MAX_TIME:
        return parse_time(value, &settings->max_time_s, err);
    case OPTION_HALF_LIFE:
        return parse_time(value, &settings->half_life_s, err);
    case OPTION_TOLERANCE:
        return tg_parse_real(value, 0, 10, &settings->tolerance, err);
    default:
        return parse_time(value, &settings->quarantine_s, err);
    }
}

static void apply_entry_for(struct terms *terms, const struct sharing_entries *users,
                            const char *name)
{
    struct tg_error never;
    for (size_t i = 0; i < users->count; i++)
        if (is_for(users->items[i], name))
            apply_entry(terms, false, users->items[i], &never);
}

struct terms terms_of_user(const struct sharing_settings *settings, const char *name)
{
    struct terms terms = unlimited;
    terms.default_time_s = settings->default_time_s;
    terms.max_time_s = settings->max_time_s;
    apply_entry_for(&terms, &settings->users, everybody);
    apply_entry_for(&terms, &settings->users, name);
    snprintf(terms.name, sizeof terms.name, "%s", name);
    return terms;
}

struct terms terms_of_group(const struct sharing_settings *settings, size_t index)
{
    struct tg_error never;
    struct terms terms = unlimited;
    apply_entry(&terms, true, settings->groups.items[index], &never);
    return terms;
}

static bool system_group_includes(const char *name, const char *user)
{
    const struct passwd *account = getpwnam(user);
    const struct group *group = getgrnam(name);
    if (!group)
        return false;
    for (char **member = group->gr_mem; *member; member++)
        if (strcmp(*member, user) == 0)
            return true;
    return account && account->pw_gid == group->gr_gid;
}

bool terms_include(const struct terms *group, const char *user)
{
    if (!group->members)
        return system_group_includes(group->name, user);
    for (const char *at = group->members; *at && *at != ',';) {
        size_t length = strcspn(at, " +,");
        if (length == strlen(user) && tg_text_starts_with(at, user))
            return true;
        at += length + strspn(at + length, between_members);
    }
    return false;
}
