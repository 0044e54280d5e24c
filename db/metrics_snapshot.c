#include "db/metrics_snapshot.h"

#include <string.h>

void metrics_snapshot_fini(struct metrics_snapshot *snapshot)
{
    TG_ARRAY_FREE(&snapshot->nodes);
    TG_ARRAY_FREE(&snapshot->devices);
    TG_ARRAY_FREE(&snapshot->running);
    TG_ARRAY_FREE(&snapshot->waiting);
    TG_ARRAY_FREE(&snapshot->line);
    TG_ARRAY_FREE(&snapshot->touched);
    TG_ARRAY_FREE(&snapshot->values);
    TG_ARRAY_FREE(&snapshot->dispatches);
    tg_arena_fini(&snapshot->arena);
    *snapshot = (struct metrics_snapshot){0};
}

#define FIELD(member) SQL_FIELD(struct metrics_snapshot, member)
static const struct sql_field snapshot_fields[] = {
    FIELD(now), FIELD(updated_at), FIELD(version), FIELD(policy), {0},
};
#undef FIELD

#define FIELD(member) SQL_FIELD(struct metrics_node, member)
static const struct sql_field node_fields[] = {
    FIELD(name),     FIELD(state),
    FIELD(drained),  FIELD(note),
    FIELD(labels),   FIELD(version),
    FIELD(attempts), FIELD(booked_memory_bytes),
    FIELD(ends_at),  {0},
};
#undef FIELD

#define FIELD(member) SQL_FIELD(struct metrics_device, member)
static const struct sql_field device_fields[] = {
    FIELD(node),         FIELD(name),          FIELD(type),
    FIELD(model),        FIELD(simulated),     FIELD(capacity),
    FIELD(memory_bytes), FIELD(fault),         FIELD(booked),
    FIELD(read_at),      FIELD(utilisation),   FIELD(used_memory_bytes),
    FIELD(power_w),      FIELD(temperature_c), {0},
};
#undef FIELD

#define FIELD(member) SQL_FIELD(struct metrics_job, member)
static const struct sql_field job_fields[] = {
    FIELD(id),          FIELD(reason),          FIELD(explanation),
    FIELD(predicted_s), FIELD(position),        FIELD(expected_start_at),
    FIELD(progress),    FIELD(expected_end_at), {0},
};
#undef FIELD

#define FIELD(member) SQL_FIELD(struct metrics_value, member)
static const struct sql_field value_fields[] = {
    FIELD(job), FIELD(task), FIELD(name), FIELD(step), FIELD(at), FIELD(value), {0},
};
#undef FIELD

#define FIELD(member) SQL_FIELD(struct metrics_dispatch, member)
static const struct sql_field dispatch_fields[] = {
    FIELD(at), FIELD(pass_s), FIELD(seconds), FIELD(starts), {0}};
#undef FIELD

void metrics_write_news(struct sql *db, const struct metrics_snapshot *snapshot)
{
    sql_write(db, "UPDATE instant SET now = :now, is_sampled = 0", snapshot_fields, snapshot);
    TG_FOREACH (id, &snapshot->touched)
        sql_write(db, "INSERT OR IGNORE INTO touched VALUES (:id)", job_fields,
                  &(struct metrics_job){.id = *id});
    TG_FOREACH (value, &snapshot->values)
        sql_write(db,
                  "INSERT INTO job_values VALUES (:job, :task, :name, :step, :at, :value)"
                  " ON CONFLICT DO UPDATE SET at = :at, value = :value WHERE value != :value",
                  value_fields, value);
    TG_FOREACH (dispatch, &snapshot->dispatches)
        sql_write(db,
                  "INSERT INTO measures SELECT 'pass_s', :at, :pass_s, 1"
                  " UNION ALL SELECT 'dispatch_s', :at, :seconds, :starts WHERE :starts > 0",
                  dispatch_fields, dispatch);
}

static void write_node(struct sql *db, const struct metrics_node *node)
{
    sql_write(db,
              "REPLACE INTO main.nodes VALUES (:name, :state, :drained, nullif(:note, ''),"
              "  nullif(:labels, ''), nullif(:version, ''), :attempts, :booked_memory_bytes,"
              "  :ends_at)",
              node_fields, node);
}

static void write_device(struct sql *db, const struct metrics_device *device)
{
    sql_write(db,
              "INSERT INTO devices (node, name, type, model, simulated, capacity, memory_bytes,"
              "  fault, booked, read_at, utilisation, used_memory_bytes, power_w,"
              "  temperature_c)"
              " VALUES (:node, :name, :type, nullif(:model, ''), :simulated, :capacity,"
              "  nullif(:memory_bytes, 0), nullif(:fault, ''), :booked, :read_at, :utilisation,"
              "  round(:used_memory_bytes), :power_w, :temperature_c)"
              " ON CONFLICT DO UPDATE SET (type, model, simulated, capacity, memory_bytes,"
              "  fault, booked, read_at, utilisation, used_memory_bytes, power_w,"
              "  temperature_c, present, gone_at) ="
              " (:type, excluded.model, :simulated, :capacity, excluded.memory_bytes,"
              "  excluded.fault, :booked, :read_at, :utilisation, excluded.used_memory_bytes,"
              "  :power_w, :temperature_c, 1, NULL)",
              device_fields, device);
}

/* Every node has a device, so the same devices mean the same nodes. */
static bool has_same_devices(const struct metrics_snapshot *one,
                             const struct metrics_snapshot *other)
{
    if (one->devices.count == 0 || one->devices.count != other->devices.count ||
        one->nodes.count != other->nodes.count)
        return false;
    for (size_t i = 0; i < one->devices.count; i++)
        if (strcmp(one->devices.items[i].node, other->devices.items[i].node) != 0 ||
            strcmp(one->devices.items[i].name, other->devices.items[i].name) != 0)
            return false;
    return true;
}

static void write_machines(struct sql *db, const struct metrics_snapshot *snapshot,
                           const struct metrics_snapshot *last)
{
    bool is_whole = !has_same_devices(snapshot, last);
    if (is_whole) {
        sql_write(db, "DELETE FROM main.nodes", NULL, NULL);
        sql_write(db, "UPDATE devices SET present = 0, gone_at = :now WHERE present",
                  snapshot_fields, snapshot);
    }
    for (size_t i = 0; i < snapshot->nodes.count; i++) {
        const struct metrics_node *node = &snapshot->nodes.items[i];
        if (is_whole || !sql_rows_match(node_fields, node, &last->nodes.items[i]))
            write_node(db, node);
    }
    for (size_t i = 0; i < snapshot->devices.count; i++) {
        const struct metrics_device *device = &snapshot->devices.items[i];
        if (is_whole || !sql_rows_match(device_fields, device, &last->devices.items[i]))
            write_device(db, device);
    }
}

/* The copy may be a little ahead of the snapshot, so each statement checks the job's state. */
static void write_jobs(struct sql *db, const struct metrics_snapshot *snapshot)
{
    TG_FOREACH (job, &snapshot->running)
        sql_write(db,
                  "UPDATE main.jobs SET progress = :progress, expected_end_at = :expected_end_at"
                  " WHERE id = :id AND state = 'running'",
                  job_fields, job);
    TG_FOREACH (job, &snapshot->waiting)
        sql_write(db,
                  "UPDATE main.jobs SET reason = :reason, explanation = :explanation,"
                  "  predicted_s = iif(started_at IS NULL, :predicted_s * tasks, predicted_s)"
                  " WHERE id = :id AND state = 'queued' AND (reason IS NOT :reason"
                  "  OR started_at IS NULL AND predicted_s IS NOT :predicted_s * tasks)",
                  job_fields, job);
    if (!snapshot->has_line)
        return;
    sql_write(db,
              "UPDATE main.jobs SET position = NULL, expected_start_at = NULL"
              " WHERE position IS NOT NULL",
              NULL, NULL);
    TG_FOREACH (job, &snapshot->line)
        sql_write(db,
                  "UPDATE main.jobs SET position = :position,"
                  "  expected_start_at = :expected_start_at WHERE id = :id AND state = 'queued'",
                  job_fields, job);
}

void metrics_write_present(struct sql *db, const struct metrics_snapshot *snapshot,
                           const struct metrics_snapshot *last)
{
    sql_write(db,
              "UPDATE main.cluster SET updated_at = :updated_at, version = :version,"
              "  policy = :policy",
              snapshot_fields, snapshot);
    write_machines(db, snapshot, last);
    write_jobs(db, snapshot);
}
