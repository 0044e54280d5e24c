#include "dashboard/settings.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

enum {
    SHORTEST_TOKEN = 16,
    LONGEST_TOKEN_FILE = 1024,
};

enum {
    OPTION_DATABASE = 1,
    OPTION_LISTEN,
    OPTION_TOKEN_FILE,
    OPTION_JSON,
};

static const struct tg_option options[] = {
    {OPTION_DATABASE, "db", "FILE", "the metrics.db to show", 0},
    {OPTION_LISTEN, "listen", "ADDRESS:PORT", "where to serve (127.0.0.1:7466)", 0},
    {OPTION_TOKEN_FILE, "token-file", "FILE",
     "ask for the token in this file, which is made if missing; required off loopback", 0},
    {OPTION_JSON, "json", NULL, "print the address as JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga-dashboard --db FILE [OPTIONS]",
    .summary = "Serves a cluster's web dashboard, and /metrics for Prometheus. It only reads.",
    .details = "`triga dashboard` finds the file and runs this.",
    .groups = {options},
};

bool is_loopback(const char *address)
{
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, address, &four) == 1)
        return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, address, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
}

static int take_option(void *context, int id, const char *value, TG_UNUSED struct tg_error *err)
{
    struct settings *settings = context;
    if (id == OPTION_DATABASE)
        settings->database = value;
    else if (id == OPTION_LISTEN)
        settings->listen = value;
    else if (id == OPTION_TOKEN_FILE)
        settings->token_file = value;
    else
        settings->json = true;
    return 0;
}

static int resolve(struct settings *settings, struct tg_arena *arena, struct tg_error *err)
{
    char *host = tg_arena_strdup(arena, settings->listen);
    char *colon = strrchr(host, ':');
    int64_t port;
    if (!colon || colon == host || tg_parse_integer(colon + 1, 0, UINT16_MAX, &port, err) < 0)
        return tg_fail(err, EINVAL,
                       "cannot listen on '%s': write it as 127.0.0.1:7466 or [::]:7466",
                       settings->listen);
    *colon = '\0';
    if (host[0] == '[' && colon[-1] == ']') {
        colon[-1] = '\0';
        host++;
    }

    struct addrinfo *found;
    int result = getaddrinfo(host, tg_arena_format(arena, "%d", (int)port),
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (result != 0)
        return tg_fail(err, EINVAL, "cannot listen on '%s': %s", host, gai_strerror(result));
    memcpy(&settings->address, found->ai_addr, found->ai_addrlen);
    settings->address_size = found->ai_addrlen;
    freeaddrinfo(found);
    return 0;
}

int settings_read(struct settings *settings, struct tg_config *source, struct tg_error *err)
{
    *settings = (struct settings){.listen = "127.0.0.1:7466"};
    if (tg_config_read(source, &syntax, take_option, settings, err) < 0 ||
        resolve(settings, &source->arena, err) < 0)
        return -1;
    if (!settings->database)
        return tg_fail(err, EINVAL, "name a metrics.db with --db, or run `triga dashboard`");

    char host[NI_MAXHOST] = "";
    getnameinfo((struct sockaddr *)&settings->address, settings->address_size, host, sizeof host,
                NULL, 0, NI_NUMERICHOST);
    if (!settings->token_file && !is_loopback(host))
        return tg_fail(err, EINVAL,
                       "other machines can reach %s, so it needs a token: add --token-file FILE, "
                       "and one is made there",
                       settings->listen);
    return 0;
}

static int make_token_file(const char *path, struct tg_error *err)
{
    if (tg_check_output_path(path, err) < 0)
        return -1;
    unsigned char noise[32];
    if (getrandom(noise, sizeof noise, 0) != sizeof noise)
        return tg_fail_errno(err, "cannot make a token");
    char *line = tg_format("%s\n", tg_digest_of(noise, sizeof noise).hex);
    int status = tg_replace_file(path, line, strlen(line), 0600, err);
    free(line);
    if (status == 0)
        tg_log_info("made a token in %s", path);
    return status;
}

int settings_load_token(struct settings *settings, struct tg_arena *arena, struct tg_error *err)
{
    const char *path = settings->token_file;
    if (!path)
        return 0;
    if (access(path, F_OK) < 0 && make_token_file(path, err) < 0)
        return -1;
    struct tg_buffer file = {0};
    int status = tg_read_file(path, LONGEST_TOKEN_FILE, &file, err);
    char *rest = tg_arena_strdup(arena, tg_buffer_text(&file));
    tg_buffer_fini(&file);
    if (status < 0)
        return -1;

    static const char blanks[] = " \t\r\n";
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (tg_text_starts_with(rest, byte_order_mark))
        rest += strlen(byte_order_mark);
    settings->token = strtok_r(rest, blanks, &rest);
    if (!settings->token || strlen(settings->token) < SHORTEST_TOKEN ||
        strtok_r(NULL, blanks, &rest))
        return tg_fail(err, EINVAL,
                       "%s must hold one word of %d characters or more; delete it to have a token "
                       "made",
                       path, SHORTEST_TOKEN);
    return 0;
}
