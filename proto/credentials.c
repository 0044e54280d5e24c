#include "proto/credentials.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/fs.h"
#include "common/units.h"

#define HEADING "triga credentials, format 1"

static const char *chosen_path;

static bool parse(const char *text, struct credentials *out)
{
    _Static_assert(sizeof out->server > 275 && sizeof out->name > 95, "the widths below");
    *out = (struct credentials){0};
    int used = 0;
    sscanf(text, HEADING " server %275s name %95s token %64s fingerprint %64s %n", out->server,
           out->name, out->token.hex, out->fingerprint.hex, &used);
    snprintf(out->authority, sizeof out->authority, "%s", text + used);
    return used > 0 && tcp_is_meant(out->server) && tg_digest_is_valid(out->token.hex) &&
           tg_digest_is_valid(out->fingerprint.hex) &&
           strstr(out->authority, "-----END CERTIFICATE-----");
}

int credentials_load(const char *path, struct credentials *credentials, struct tg_error *err)
{
    struct tg_buffer text = {0};
    int status = tg_read_file(path, 4 * TG_KIB, &text, err);
    if (status == 0 && !parse(tg_buffer_text(&text), credentials))
        status = tg_fail(err, EINVAL,
                         "%s is damaged, or from a newer triga; redeem a new invitation", path);
    tg_buffer_fini(&text);
    return status;
}

int credentials_save(const char *path, const struct credentials *credentials, struct tg_error *err)
{
    char *text = tg_format(HEADING "\nserver %s\nname %s\ntoken %s\nfingerprint %s\n%s",
                           credentials->server, credentials->name, credentials->token.hex,
                           credentials->fingerprint.hex, credentials->authority);
    char *copy = tg_strdup(path);
    bool saved = tg_replace_file(path, text, strlen(text), 0600, err) == 0 &&
                 tg_sync_path(path, err) == 0 && tg_sync_path(dirname(copy), err) == 0;
    free(copy);
    free(text);
    return saved ? 0 : -1;
}

void credentials_choose(const char *path)
{
    chosen_path = path;
}

int credentials_load_chosen(struct credentials *credentials, struct tg_error *err)
{
    if (!chosen_path || (access(chosen_path, F_OK) < 0 && errno == ENOENT))
        return tg_fail(err, EACCES,
                       "there is no token for it here; redeem an invitation first, with 'triga "
                       "login' or 'triga-agent join'");
    return credentials_load(chosen_path, credentials, err);
}
