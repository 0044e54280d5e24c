#include "db/metrics.h"

#include <unistd.h>

#include "common/embed.h"
#include "common/macros.h"

TG_EMBED_TEXT(metrics_schema_1, "db/schema/metrics-1.sql");
TG_EMBED_TEXT(metrics_copy, "db/schema/metrics-copy.sql");

static const char *const migrations[] = {metrics_schema_1};
static const struct sql_schema schema = {0x5452474d /* TRGM */, migrations, TG_COUNT(migrations)};

struct sql *metrics_open(const char *path, const char *store_path, struct tg_error *err)
{
    struct sql *metrics = sql_open(path, &schema, 0640, err);
    if (!metrics)
        return NULL;
    sql_script(metrics, "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY");
    sql_keep_wal_files(metrics);
    sql_attach_source(metrics, store_path);
    if (sql_commit(metrics, err) == 0)
        return metrics;
    sql_close(metrics);
    return NULL;
}

void metrics_remove(const char *path)
{
    static const char *const suffixes[] = {"-wal", "-shm", ""};
    for (size_t i = 0; i < TG_COUNT(suffixes); i++) {
        char *file = tg_format("%s%s", path, suffixes[i]);
        unlink(file);
        free(file);
    }
}

int metrics_update(struct sql *metrics, struct tg_error *err)
{
    sql_begin(metrics);
    sql_script(metrics, metrics_copy);
    return sql_commit(metrics, err);
}
