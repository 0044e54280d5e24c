#include "db/store.h"

#include "common/embed.h"
#include "common/macros.h"

TG_EMBED_TEXT(store_schema_1, "db/schema/triga-1.sql");

static const char *const migrations[] = {store_schema_1};
static const struct sql_schema schema = {0x54524741 /* TRGA */, migrations, TG_COUNT(migrations)};

struct sql *store_open(const char *path, struct tg_error *err)
{
    struct sql *db = sql_open(path, &schema, 0600, err);
    if (db)
        sql_script(db, "PRAGMA synchronous = FULL; PRAGMA cache_size = -8192");
    return db;
}

struct sql *store_open_to_read(const char *path, struct tg_error *err)
{
    return sql_open_to_read(path, &schema, err);
}

static const struct sql_field marks_fields[] = {
    SQL_FIELD(struct store_marks, clock),
    SQL_FIELD(struct store_marks, last_job),
    SQL_FIELD(struct store_marks, last_attempt),
    {0},
};

struct store_marks store_read_marks(struct sql *db)
{
    struct store_marks marks = {0};
    sql_first(sql_query(db,
                        "SELECT clock, last_job, (SELECT max(id) FROM attempts) AS last_attempt"
                        " FROM cluster",
                        marks_fields, NULL),
              &marks, NULL);
    return marks;
}

int store_commit(struct sql *db, const struct store_marks *marks, struct tg_error *err)
{
    if (sql_has_changes(db))
        sql_write(db,
                  "UPDATE cluster SET clock = :clock, last_job = :last_job,"
                  "  leapt_at = iif(clock > 0 AND :clock - clock > 86400, :clock, leapt_at)",
                  marks_fields, marks);
    return sql_commit(db, err);
}
