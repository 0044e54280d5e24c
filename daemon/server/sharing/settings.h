/* settings.h - trigad's options for sharing a cluster, and the terms that they spell out. */
#pragma once

#include "common/options.h"
#include "daemon/core/sharing.h"

enum {
    SHARING_FIRST_OPTION = 720,
    SHARING_LAST_OPTION = 739,
    SHARING_MAX_ENTRIES = 1024,
    TERMS_MAX_LIMITS = 12,
};

/* Each is NAME or NAME:KEY=VALUE,... They are borrowed, and have been checked. */
struct sharing_entries {
    const char *items[SHARING_MAX_ENTRIES];
    size_t count;
};

struct sharing_settings {
    double half_life_s;
    double tolerance;
    double quarantine_s;
    double default_time_s; /* these two are 0 for none */
    double max_time_s;
    struct sharing_entries users;
    struct sharing_entries groups;
};

extern const struct sharing_settings sharing_default_settings;
extern const struct tg_option sharing_options[];
tg_option_handler sharing_take_option; /* The context is the settings. */

/* A user's or a group's. A limit may be CORE_NO_LIMIT. */
struct terms {
    char name[64];
    double weight;
    double default_time_s;
    double max_time_s;
    uint64_t queued;
    uint64_t stored_bytes;
    struct {
        char resource[SHAPE_TYPE_BYTES];
        uint64_t most;
    } limits[TERMS_MAX_LIMITS];
    size_t limit_count;
    const char *members; /* within its entry; NULL for those of the system's group of that name */
};

struct terms terms_of_user(const struct sharing_settings *settings, const char *name);
struct terms terms_of_group(const struct sharing_settings *settings, size_t index);

/* It may ask the system, and so the network. */
bool terms_include(const struct terms *group, const char *user);
