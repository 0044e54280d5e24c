#include <errno.h>
#include <string.h>
#include <time.h>

#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    OPTION_USER = 1,
    OPTION_GROUP,
    OPTION_UNTIL,
    OPTION_END,
};

static const struct tg_option options[] = {
    {OPTION_USER, "user", "NAME", "who may use them", 0},
    {OPTION_GROUP, "group", "NAME", "or one of trigad's groups", 0},
    {OPTION_UNTIL, "until", "WHEN",
     "a local time such as '2031-05-17 18:00', a date, to its end, or a duration such as 3d", 0},
    {OPTION_END, "end", NULL, "open them to everybody again now", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga reserve NODE... (--user NAME | --group NAME) --until WHEN | --end",
    .summary = "Keeps nodes for somebody until a date. What runs there carries on.",
    .groups = {options},
};

/* False unless all of the text is a day that exists, in this format. */
static bool read_date(const char *text, const char *format, time_t *at)
{
    struct tm date = {.tm_hour = 24, .tm_isdst = -1};
    const char *rest = strptime(text, format, &date);
    struct tm noon = {
        .tm_year = date.tm_year, .tm_mon = date.tm_mon, .tm_mday = date.tm_mday, .tm_hour = 12};
    mktime(&noon);
    bool exists = noon.tm_mday == date.tm_mday;
    *at = mktime(&date);
    return rest && !*rest && exists;
}

static int parse_until(const char *text, double *left_s, struct tg_error *err)
{
    static const char *const formats[] = {"%F", "%F %R", "%FT%R", "%F %T", "%FT%T"};
    size_t format = 0;
    time_t at;
    while (format < TG_COUNT(formats) && !read_date(text, formats[format], &at))
        format++;
    if (format < TG_COUNT(formats))
        *left_s = (double)at - tg_wall_s();
    else if (tg_parse_duration(text, left_s, err) < 0)
        return tg_fail(err, EINVAL,
                       "'%s' is not a date; write 2031-05-17, '2031-05-17 18:00' or 3d", text);
    return *left_s > 0 ? 0 : tg_fail(err, EINVAL, "'%s' is not in the future", text);
}

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    Triga__ChangeNode *change = context;
    if (id == OPTION_UNTIL)
        return parse_until(value, &change->reserved_s, err);
    if (id == OPTION_END) {
        change->action = TRIGA__CHANGE_NODE__ACTION__END_RESERVATION;
        return 0;
    }
    if (*change->reserved_for)
        return tg_fail(err, EINVAL, "name one user or one group");
    change->reserved_for = (char *)value;
    change->for_group = id == OPTION_GROUP;
    return 0;
}

static void describe(const Triga__ChangeNode *change, uint32_t busy)
{
    if (change->action == TRIGA__CHANGE_NODE__ACTION__END_RESERVATION) {
        terminal_say("Node %s is not reserved now.", change->node);
        return;
    }
    terminal_say("Node %s is reserved for %s%s for %s.", change->node,
                 change->for_group ? "group " : "", change->reserved_for,
                 tg_duration_text(change->reserved_s).text);
    if (busy > 0)
        terminal_say("Work goes on there in %u slot%s.", busy, plural(busy));
}

int command_reserve(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    Triga__ChangeNode change = TRIGA__CHANGE_NODE__INIT;
    change.action = TRIGA__CHANGE_NODE__ACTION__RESERVE;
    int first = cli_parse(cli, &syntax, argc, argv, take_option, &change, err);
    if (first < 0)
        return -1;
    bool reserves = change.action == TRIGA__CHANGE_NODE__ACTION__RESERVE;
    if (first == argc || reserves != (*change.reserved_for != '\0') ||
        reserves != (change.reserved_s > 0))
        return tg_fail(err, EINVAL, "say which nodes, for whom and until when; the usage is: %s",
                       syntax.usage);

    json_t *nodes = json_array();
    cli->result = json_pack("{s:o, s:o, s:f}", "nodes", nodes, "reserved_for",
                            tg_json_text(change.reserved_for), "reserved_s", change.reserved_s);
    for (int i = first; i < argc; i++) {
        change.node = argv[i];
        const Triga__Reply *reply =
            remote_call(cli, REMOTE_REQUEST(CHANGE_NODE, .change_node = &change), err);
        if (!reply)
            return -1;
        json_array_append_new(nodes, tg_json_text(change.node));
        if (!cli->json)
            describe(&change, reply->node_changed->attempts);
    }
    return 0;
}
