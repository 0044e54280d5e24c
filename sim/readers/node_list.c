#include "sim/readers/node_list.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "common/units.h"
#include "sim/readers/reader.h"
#include "sim/readers/source.h"

enum {
    NAME,
    CPU_MILLI,
    MEMORY_MIB,
    GPUS,
    MODEL,
    SPEED,
    WATTS,
};

static const struct column columns[] = {
    [NAME] = {"sn|name"},          [CPU_MILLI] = {"cpu_milli", true},
    [MEMORY_MIB] = {"memory_mib"}, [GPUS] = {"gpu", true},
    [MODEL] = {"model"},           [SPEED] = {"speed"},
    [WATTS] = {"watts"},           {0},
};

static int add_node(struct row *row, struct sim_cluster *cluster, struct tg_error *err)
{
    row_begin(row);
    struct sim_nodes nodes = {.count = 1, .shape = reader_spanning_shape(row_count(row, GPUS), 0)};
    struct shape *shape = &nodes.shape;
    shape->cpu_milli = row_count(row, CPU_MILLI);
    shape->memory_bytes = reader_bytes(row_amount(row, MEMORY_MIB) * TG_MIB);
    snprintf(shape->node, sizeof shape->node, "%s", row_text(row, NAME));
    snprintf(shape->model, sizeof shape->model, "%s", row_text(row, MODEL));
    nodes.speed = row_amount(row, SPEED);
    nodes.watts = row_amount(row, WATTS);
    if (*row->fault)
        return tg_fail(err, EINVAL, "%s%s%s", row->fault, *row->culprit ? ": " : "", row->culprit);
    return sim_cluster_add(cluster, &nodes, err);
}

static int add_nodes(struct sheet *sheet, struct sim_cluster *cluster, struct tg_error *err)
{
    struct row row;
    int status = sheet_next(sheet, err);
    while (status > 0 && row_bind(&row, sheet, columns) == 0)
        status = sheet_pass_title(sheet, err);
    if (status == 0)
        return tg_fail(err, EINVAL,
                       "line 1 is not a header like sn,cpu_milli,memory_mib,gpu,model");
    if (status < 0 || row_check_columns(&row, err) < 0)
        return -1;

    size_t known = cluster->nodes.count;
    while ((status = sheet_next(sheet, err)) > 0)
        if (add_node(&row, cluster, err) < 0)
            return tg_fail_within(err, "line %zu", sheet_line(sheet));
    if (status == 0 && cluster->nodes.count == known)
        return tg_fail(err, EINVAL, "it lists no nodes");
    return status;
}

int node_list_read(const char *path, struct sim_cluster *cluster, struct tg_error *err)
{
    struct tg_buffer contents = {0};
    int status = source_read(path, &contents, err);
    if (status == 0) {
        struct sheet *sheet = sheet_open(&contents, err);
        if (!sheet || add_nodes(sheet, cluster, err) < 0)
            status = tg_fail_within(err, "%s", path);
        sheet_close(sheet);
    }
    tg_buffer_fini(&contents);
    return status;
}

int node_list_add(const char *spec, struct sim_cluster *cluster, struct tg_error *err)
{
    if (access(spec, F_OK) == 0 || (!strpbrk(spec, ":=") && strpbrk(spec, "./")))
        return node_list_read(spec, cluster, err);
    return sim_cluster_add_text(cluster, spec, err);
}

bool node_list_is_shape(const char *word)
{
    return isdigit((unsigned char)*word) && strchr(word, ':') && access(word, F_OK) != 0;
}
