#include <math.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/describe.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "common/macros.h"
#include "common/units.h"

static const struct tg_option options[] = {
    {1, "days", "N", "how many days USED covers, counting today in UTC (default 30)", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga usage [--days N]",
    .summary = "Shows who has used what, and their limits.",
    .details =
        "USED is the amount times the time: two GPUs for an hour are 'gpu 2h'. RECENT is the\n"
        "part of the cluster that a user has had lately, of the resource that they use most.\n"
        "Whoever has the least RECENT for their WEIGHT goes first. JOBS have not ended.",
    .groups = {options},
};

static int take_days(void *context, int id TG_UNUSED, const char *value, struct tg_error *err)
{
    return tg_parse_integer(value, 1, 100000, context, err);
}

static json_t *account_json(const Triga__Usage__Account *account, bool is_user)
{
    json_t *held = json_object();
    json_t *used = json_object();
    json_t *limits = json_object();
    for (size_t i = 0; i < account->n_meters; i++) {
        const Triga__Usage__Meter *meter = account->meters[i];
        json_object_set_new(held, meter->resource, tg_json_real(meter->held));
        json_object_set_new(used, meter->resource, tg_json_real(meter->used_s));
    }
    for (size_t i = 0; i < account->n_limits; i++)
        json_object_set_new(limits, account->limits[i]->name,
                            tg_json_real(account->limits[i]->most));
    json_t *json =
        json_pack("{s:o, s:I, s:o, s:o, s:o}", "name", tg_json_text(account->name), "jobs",
                  (json_int_t)account->jobs, "held", held, "used_s", used, "limits", limits);
    if (!is_user)
        return json;

    json_object_set_new(json, "groups", describe_words_json(account->groups, account->n_groups));
    json_object_set_new(json, "weight", tg_json_real(account->weight));
    json_object_set_new(json, "recent_share", tg_json_real(account->recent_share));
    return json;
}

static json_t *usage_json(const Triga__Usage *usage, int64_t days)
{
    json_t *users = json_array();
    json_t *groups = json_array();
    for (size_t i = 0; i < usage->n_users; i++)
        json_array_append_new(users, account_json(usage->users[i], true));
    for (size_t i = 0; i < usage->n_groups; i++)
        json_array_append_new(groups, account_json(usage->groups[i], false));
    return json_pack("{s:I, s:o, s:o, s:o}", "days", (json_int_t)days, "half_life_s",
                     tg_json_real(usage->half_life_s > 0 ? usage->half_life_s : NAN), "users",
                     users, "groups", groups);
}

static void append_amount(struct tg_buffer *text, const char *name, double amount)
{
    tg_buffer_printf(text, "%s%s=", text->size ? ", " : "", name);
    if (strcmp(name, "mem") == 0 || strcmp(name, "stored") == 0)
        tg_buffer_printf(text, "%s", tg_size_text((uint64_t)amount).text);
    else
        tg_buffer_printf(text, "%.10g", amount);
}

static void append_use(struct tg_buffer *text, const Triga__Usage__Meter *meter)
{
    tg_buffer_printf(text, "%s%s ", text->size ? ", " : "", meter->resource);
    if (strcmp(meter->resource, "mem") == 0)
        tg_buffer_printf(text, "%.1f GiB h", meter->used_s / TG_GIB / 3600);
    else
        tg_buffer_printf(text, "%s", tg_duration_text(meter->used_s).text);
}

static void add_text(struct table *table, struct tg_buffer *text)
{
    table_add(table, "%s", tg_buffer_text(text));
    tg_buffer_fini(text);
}

static void add_amounts(struct table *table, const Triga__Usage__Account *account)
{
    struct tg_buffer held = {0};
    struct tg_buffer used = {0};
    struct tg_buffer limits = {0};
    for (size_t i = 0; i < account->n_meters; i++) {
        const Triga__Usage__Meter *meter = account->meters[i];
        if (meter->held > 0)
            append_amount(&held, meter->resource, meter->held);
        if (meter->used_s > 0 && strcmp(meter->resource, "running") != 0)
            append_use(&used, meter);
    }
    for (size_t i = 0; i < account->n_limits; i++)
        append_amount(&limits, account->limits[i]->name, account->limits[i]->most);
    table_add(table, "%zu", (size_t)account->jobs);
    add_text(table, &held);
    add_text(table, &used);
    add_text(table, &limits);
}

static void print_usage(const Triga__Usage *usage)
{
    struct table users = table_with_headings(
        (const char *[]){"USER", "WEIGHT", "RECENT", "JOBS", "NOW", "USED", "LIMITS", NULL});
    for (size_t i = 0; i < usage->n_users; i++) {
        const Triga__Usage__Account *user = usage->users[i];
        table_add(&users, "%s", user->name);
        table_add(&users, "%g", user->weight);
        if (isfinite(user->recent_share))
            table_add(&users, "%.2f%%", 100 * user->recent_share);
        else
            table_add(&users, "%s", "");
        add_amounts(&users, user);
    }
    table_show(&users, (const char *[]){"WEIGHT", "JOBS", "RECENT", "NOW", NULL});
    if (usage->n_groups == 0)
        return;

    struct table groups =
        table_with_headings((const char *[]){"GROUP", "JOBS", "NOW", "USED", "LIMITS", NULL});
    for (size_t i = 0; i < usage->n_groups; i++) {
        table_add(&groups, "%s", usage->groups[i]->name);
        add_amounts(&groups, usage->groups[i]);
    }
    putchar('\n');
    table_show(&groups, (const char *[]){"JOBS", "NOW", NULL});
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(Triga__Usage__Account *const *)a)->name,
                  (*(Triga__Usage__Account *const *)b)->name);
}

int command_usage(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    int64_t days = 30;
    if (cli_parse_bare(cli, &syntax, argc, argv, take_days, &days, err) < 0)
        return -1;
    Triga__ShowUsage request = TRIGA__SHOW_USAGE__INIT;
    request.days = (uint32_t)days;
    const Triga__Reply *reply =
        remote_call(cli, REMOTE_REQUEST(SHOW_USAGE, .show_usage = &request), err);
    if (!reply)
        return -1;
    Triga__Usage *usage = reply->usage;
    if (usage->n_users > 0)
        qsort(usage->users, usage->n_users, sizeof *usage->users, compare_names);
    if (cli->json)
        cli->result = usage_json(usage, days);
    else
        print_usage(usage);
    return 0;
}
