#include "db/metrics_history.h"

#include "common/macros.h"

struct terms {
    double seconds;
    uint64_t count;
    uint64_t most;
};

#define FIELD(member) SQL_FIELD(struct terms, member)
static const struct sql_field fields[] = {FIELD(seconds), FIELD(count), FIELD(most), {0}};

#define START "CAST(now AS INTEGER) / width * period_s"

/* clang-format off */

/* A mean that is weighted by time, and that an unknown value leaves as it is. */
#define MEAN_OVER(weight, column)                                                     \
    #column " = coalesce((" #column " * " weight " + excluded." #column " * :seconds)" \
    " / (" weight " + :seconds), excluded." #column ", " #column "), "
#define MEAN(column) MEAN_OVER("sampled_s", column)

/* The same for what may be unknown for a part of the time. */
#define GAP(column) #column "_gap_s"
#define READING(column)                                                                  \
    MEAN_OVER("(sampled_s - " GAP(column) ")", column)                                   \
    GAP(column) " = iif(" #column " ISNULL, sampled_s * (excluded." #column " NOTNULL)," \
    GAP(column) " + :seconds * (excluded." #column " ISNULL)), "

#define MERGE(means) " ON CONFLICT DO UPDATE SET " means "sampled_s = sampled_s + :seconds"

#define CONNECTED_DEVICES                                              \
    "devices AS d JOIN main.nodes AS n ON n.name = d.node AND present" \
    " AND state NOT IN ('disconnected', 'lost')"

static const char *const samplings[] = {
    "UPDATE instant SET is_sampled = 1",

    "INSERT INTO queue_samples"
    "  (period_s, at, queued_jobs, running_jobs, queued_tasks, running_tasks, sampled_s)"
    " SELECT period_s, " START ", queued_jobs, running_jobs, queued_tasks, running_tasks, :seconds"
    " FROM main.cluster, instant, kept_periods WHERE true"
    MERGE(MEAN(queued_jobs) MEAN(running_jobs) MEAN(queued_tasks) MEAN(running_tasks)),

    "INSERT INTO device_samples (period_s, at, device, booked, utilisation, used_memory_bytes,"
    "  power_w, temperature_c, sampled_s)"
    " SELECT period_s, " START ", d.id, booked, utilisation, used_memory_bytes, power_w,"
    "  temperature_c, :seconds"
    " FROM instant, kept_periods CROSS JOIN " CONNECTED_DEVICES " WHERE period_s > 0"
    MERGE(MEAN(booked) READING(utilisation) READING(used_memory_bytes) READING(power_w)
          READING(temperature_c)),

    "INSERT INTO type_samples"
    "  (period_s, at, type, simulated, capacity, booked, utilisation, power_w, sampled_s)"
    " SELECT period_s, " START ", types.*, :seconds FROM instant, kept_periods, ("
    "  SELECT type, simulated, sum(capacity), sum(booked),"
    "   sum(utilisation * capacity) / sum(capacity) FILTER (WHERE utilisation NOT NULL),"
    "   sum(power_w)"
    "  FROM " CONNECTED_DEVICES " GROUP BY type, simulated) AS types"
    " WHERE period_s > 0"
    MERGE(MEAN(capacity) MEAN(booked) READING(utilisation) READING(power_w)),
};
/* clang-format on */

static void write_all(struct sql *db, const char *const *statements, size_t count,
                      struct terms terms)
{
    for (size_t i = 0; i < count; i++)
        sql_write(db, statements[i], fields, &terms);
}

void metrics_sample(struct sql *db, double seconds)
{
    write_all(db, samplings, TG_COUNT(samplings), (struct terms){.seconds = seconds});
}

#define OLD_TIMES                                                                \
    "(period_s, at) IN (SELECT q.period_s, at FROM kept_periods AS p CROSS JOIN" \
    " queue_samples AS q WHERE q.period_s = p.period_s AND at + width < since AND at < since)"

/* queue_samples lists the times of the other tables, so it goes last. */
static const char *const droppings[] = {
    "DELETE FROM device_samples WHERE " OLD_TIMES,
    "DELETE FROM type_samples WHERE " OLD_TIMES,
    "DELETE FROM prediction_samples WHERE " OLD_TIMES,
    "DELETE FROM main.usage WHERE " OLD_TIMES,
    "DELETE FROM histograms WHERE measure IN (SELECT measure FROM bucketing) AND " OLD_TIMES,
    "DELETE FROM queue_samples WHERE " OLD_TIMES,
    "DELETE FROM devices WHERE gone_at < (SELECT min(since) - max(width) FROM kept_periods"
    "  WHERE period_s > 0)",
};

void metrics_drop_old_samples(struct sql *db)
{
    write_all(db, droppings, TG_COUNT(droppings), (struct terms){0});
}

/* What ended at the clock's last reading may be copied again, and would then count twice. */
#define HAS_SETTLED "ended_at < (SELECT clock FROM copied)"
#define COUNT_DROPPED_ATTEMPTS "UPDATE copied SET attempt_count = attempt_count - changes()"

static const char *const sweepings[] = {
    "DELETE FROM swept",
    "INSERT INTO swept SELECT id FROM ("
    "  SELECT id, ended_at FROM main.jobs WHERE id > (SELECT swept_job FROM copied)"
    "  ORDER BY id LIMIT :count) AS j"
    " WHERE " HAS_SETTLED " AND id <= (SELECT last_job FROM copied) - :most"
    "  OR ended_at NOT NULL"
    "  AND NOT EXISTS (SELECT 1 FROM source.jobs WHERE id = j.id AND NOT expired & 4)",
    "UPDATE copied SET swept_job = coalesce(("
    "  SELECT id FROM main.jobs WHERE id > swept_job ORDER BY id LIMIT 1 OFFSET :count - 1), 0)",
    "DELETE FROM job_values WHERE job IN swept",
    "DELETE FROM main.attempts WHERE job IN swept",
    COUNT_DROPPED_ATTEMPTS,
    "DELETE FROM main.jobs WHERE id IN swept",
};

void metrics_sweep_jobs(struct sql *db, uint64_t count, uint64_t most)
{
    write_all(db, sweepings, TG_COUNT(sweepings), (struct terms){.count = count, .most = most});
}

static const char *const trimmings[] = {
    "DELETE FROM main.attempts WHERE id IN ("
    "  SELECT id FROM main.attempts NOT INDEXED WHERE " HAS_SETTLED
    "  ORDER BY id LIMIT (SELECT max(attempt_count - :most, 0) FROM copied))",
    COUNT_DROPPED_ATTEMPTS,
};

void metrics_drop_old_attempts(struct sql *db, uint64_t most)
{
    write_all(db, trimmings, TG_COUNT(trimmings), (struct terms){.most = most});
}

void metrics_drop_old_values(struct sql *db, uint64_t most)
{
    sql_write(db,
              "DELETE FROM job_values WHERE (job, task) <= ("
              "  SELECT job, task FROM job_values ORDER BY job DESC, task DESC"
              "  LIMIT 1 OFFSET :most)",
              fields, &(struct terms){.most = most});
}
