/* cluster.h - the nodes that a trace is replayed on. A zeroed cluster is empty.
 * A replay does not change it, so one cluster serves any number of them. */
#pragma once

#include "common/arena.h"
#include "common/array.h"
#include "daemon/core/core.h"
#include "sim/trace.h"

enum {
    SIM_MAX_NODES = 100 * 1000
};

/* All the devices of one type and model, or all the CPUs of one model. */
struct sim_class {
    const char *type; /* "cpu", or a device type */
    const char *model;
    double speed;
    double watts; /* of one device or CPU at work; 0 if unknown */
};

struct sim_cluster {
    TG_ARRAY(struct core_node) nodes; /* a node's id is its index */
    TG_ARRAY(struct sim_class) classes;
    bool has_stated_cpus;
    bool has_unstated_cpus;
    struct tg_arena arena;
};

/* Nodes that are alike. */
struct sim_nodes {
    uint32_t count;
    struct shape shape; /* what each has; CPUs and memory that are unstated are plentiful */
    double speed;       /* of a device, or of a CPU if there is none; 0 for the model's own */
    double watts;       /* likewise */
};

void sim_cluster_fini(struct sim_cluster *cluster); /* Leaves it empty and usable. */

int sim_cluster_add(struct sim_cluster *cluster, const struct sim_nodes *nodes,
                    struct tg_error *err);

/* COUNT:SHAPE, as in "3:gpu=4,model=v100". The shape may also have speed= and watts=. */
int sim_cluster_add_text(struct sim_cluster *cluster, const char *text, struct tg_error *err);

/* Lets each job of the trace take one device of any node, or one CPU of a node that has none. */
void sim_cluster_open_to(const struct sim_cluster *cluster, struct trace *trace);

/* NULL if no node has such a device. */
const struct sim_class *sim_cluster_class(const struct sim_cluster *cluster, const char *type,
                                          const char *model);

/* True if the option names the class's type, and its model or none. */
bool sim_class_suits(const struct sim_class *class, const struct shape *option);

/* Capacity, in thousandths of a device or of a CPU. */
uint64_t sim_node_milli(const struct core_node *node, bool of_devices);
uint64_t sim_cluster_milli(const struct sim_cluster *cluster, bool of_devices);

/* True if sim_cluster_run() may say that the job cannot run on a class. Either the trace says so,
 * or the job needs only CPUs: it then keeps to the nodes that state theirs, if any do. */
bool sim_cluster_may_rule_out(const struct sim_cluster *cluster, const struct trace_job *job);

/* What a task of the job really takes on a class. A model that the trace did not measure is scaled
 * by nominal speed from one that it did. A trace that names no model is taken to have run on the
 * cluster's first of that type, and a class without a model to be the one that the job ran on. */
struct trace_run sim_cluster_run(const struct sim_cluster *cluster, const struct sim_class *class,
                                 const struct trace_truth *truth);
