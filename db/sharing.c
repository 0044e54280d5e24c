#include "db/sharing.h"

#define FIELD(member) SQL_FIELD(struct store_reading, member)
static const struct sql_field reading_fields[] = {
    FIELD(uid), FIELD(resource), FIELD(day), FIELD(total), FIELD(recent), FIELD(at), {0},
};

void store_put_reading(struct sql *db, const struct store_reading *reading)
{
    sql_write(db, "REPLACE INTO usage VALUES (:uid, :resource, :day, :total, :recent, :at)",
              reading_fields, reading);
}

struct sql_rows *store_latest_readings(struct sql *db)
{
    /* Beside max(), SQLite takes the other columns from the row that has it. */
    return sql_query(db,
                     "SELECT uid, resource, max(day) AS day, total, recent, at FROM usage"
                     " GROUP BY uid, resource",
                     reading_fields, NULL);
}

double store_total_before(struct sql *db, uint32_t uid, const char *resource, uint32_t day)
{
    struct store_reading row = {.uid = uid, .resource = resource, .day = day};
    sql_first(sql_query(db,
                        "SELECT total FROM usage WHERE uid = :uid AND resource = :resource"
                        " AND day < :day ORDER BY day DESC LIMIT 1",
                        reading_fields, &row),
              &row, NULL);
    return row.total;
}

#undef FIELD
#define FIELD(member) SQL_FIELD(struct store_reservation, member)
static const struct sql_field reservation_fields[] = {
    FIELD(node), FIELD(owner), FIELD(is_group), FIELD(until), {0},
};

void store_put_reservation(struct sql *db, const struct store_reservation *reservation)
{
    sql_write(db, "REPLACE INTO reservations VALUES (:node, :owner, :is_group, :until)",
              reservation_fields, reservation);
}

void store_end_reservation(struct sql *db, uint32_t node)
{
    sql_write(db, "DELETE FROM reservations WHERE node = :node", reservation_fields,
              &(struct store_reservation){.node = node});
}

bool store_find_reservation(struct sql *db, uint32_t node, double now,
                            struct store_reservation *reservation, struct tg_arena *arena)
{
    *reservation = (struct store_reservation){.node = node, .until = now};
    return sql_first(sql_query(db,
                               "SELECT * FROM reservations WHERE node = :node AND until > :until",
                               reservation_fields, reservation),
                     reservation, arena);
}
