#include "dashboard/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <nettle/memops.h>
#include <string.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/macros.h"
#include "common/text.h"
#include "dashboard/api.h"
#include "dashboard/assets.h"
#include "dashboard/prometheus.h"

enum {
    THREADS = 4,
    MOST_CONNECTIONS = 512,
    SILENCE_LIMIT_S = 15,
};

struct server {
    struct settings settings;
    struct MHD_Daemon *http;
    char *url;
};

/* Answers */

static const char *const common_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

static enum MHD_Result answer(struct MHD_Connection *connection, unsigned status, const char *type,
                              const char *body)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; i < TG_COUNT(common_headers); i++)
        MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Basic realm=\"triga\"");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, "Allow", "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
    char *printable = tg_text_printable(why);
    char *line = tg_format("%s\n", printable);
    enum MHD_Result result = answer(connection, status, "text/plain; charset=utf-8", line);
    free(line);
    free(printable);
    return result;
}

/* Takes the body, which is NULL after an error. */
static enum MHD_Result report(struct MHD_Connection *connection, const char *type, char *body,
                              const struct tg_error *err)
{
    if (body) {
        enum MHD_Result result = answer(connection, MHD_HTTP_OK, type, body);
        free(body);
        return result;
    }
    if (err->code == EIO)
        return refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, err->message);
    return refuse(connection, err->code == ENOENT ? MHD_HTTP_NOT_FOUND : MHD_HTTP_BAD_REQUEST,
                  err->message);
}

/* Who may ask */

/* Digests have one length, so the time that this takes says nothing of the token. */
static bool is_token(const char *offered, const char *token)
{
    struct tg_digest theirs = tg_digest_of(offered, strlen(offered));
    struct tg_digest ours = tg_digest_of(token, strlen(token));
    return memeql_sec(&theirs, &ours, sizeof ours);
}

static bool has_token(struct MHD_Connection *connection, const char *token)
{
    static const char bearer[] = "Bearer ";
    const char *header = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
    if (header && strncasecmp(header, bearer, strlen(bearer)) == 0)
        return is_token(header + strlen(bearer), token);

    char *password = NULL;
    MHD_free(MHD_basic_auth_get_username_password(connection, &password));
    bool matches = password && is_token(password, token);
    MHD_free(password);
    return matches;
}

/* A web site can point its own name at 127.0.0.1 and so have a visitor's browser read from here,
 * but the browser then sends that name. Any port will do, since a tunnel may change it. */
static bool is_addressed_to_loopback(struct MHD_Connection *connection)
{
    const char *header = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    if (!header)
        return false;
    bool has_brackets = header[0] == '[';
    char *host = tg_strdup(header + has_brackets);
    host[strcspn(host, has_brackets ? "]" : ":")] = '\0';
    bool is_local = strcasecmp(host, "localhost") == 0 || is_loopback(host);
    free(host);
    return is_local;
}

/* Requests */

static const char *find_argument(void *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

static enum MHD_Result route(struct MHD_Connection *connection, const char *database,
                             const char *path)
{
    static const char api[] = "/api/";
    struct tg_error err;
    if (strcmp(path, "/metrics") == 0)
        return report(connection, "text/plain; version=0.0.4; charset=utf-8",
                      prometheus_text(database, &err), &err);
    if (tg_text_starts_with(path, api))
        return report(connection, "application/json",
                      api_answer(database, path + strlen(api), find_argument, connection, &err),
                      &err);
    const struct asset *asset = assets_find(path);
    if (asset)
        return answer(connection, MHD_HTTP_OK, asset->type, asset->text);
    return refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such page; the dashboard is at /");
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  TG_UNUSED const char *version, TG_UNUSED const char *upload,
                                  size_t *upload_size, void **has_begun)
{
    const struct settings *settings = context;
    if (settings->token && !has_token(connection, settings->token))
        return refuse(connection, MHD_HTTP_UNAUTHORIZED,
                      "this dashboard needs its token, as a bearer token or as the password");
    if (!settings->token && !is_addressed_to_loopback(connection))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "without --token-file, this dashboard answers only as localhost");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "the dashboard only reads");

    /* The first call comes with the headers, and an answer to it closes the connection. */
    if (!*has_begun || *upload_size > 0) {
        *has_begun = connection;
        *upload_size = 0;
        return MHD_YES;
    }
    return route(connection, settings->database, path);
}

/* Starting */

/* libmicrohttpd could bind by itself, but would not say why it failed. */
static int listen_on(const struct settings *settings, struct tg_error *err)
{
    int fd = socket(settings->address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (const struct sockaddr *)&settings->address, settings->address_size) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    tg_error_set(err, EIO, "cannot listen on %s: %s; choose another with --listen",
                 settings->listen, strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

static char *url_of(int fd)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getsockname(fd, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return tg_format(address.ss_family == AF_INET6 ? "http://[%s]:%s/" : "http://%s:%s/", host,
                     port);
}

struct server *server_start(const struct settings *settings, struct tg_error *err)
{
    int fd = listen_on(settings, err);
    if (fd < 0)
        return NULL;
    struct server *server = TG_NEW(struct server);
    server->settings = *settings;
    server->url = url_of(fd);
    server->http = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, &server->settings,
        MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_THREAD_POOL_SIZE, (unsigned)THREADS,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)SILENCE_LIMIT_S, MHD_OPTION_END);
    if (server->http)
        return server;
    tg_error_set_errno(err, "cannot serve on %s", settings->listen);
    server_stop(server);
    return NULL;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    if (server->http)
        MHD_stop_daemon(server->http);
    free(server->url);
    free(server);
}

const char *server_url(const struct server *server)
{
    return server->url;
}
