/* describe_node.h - what the daemon knows of a node and its devices, as JSON and in words. */
#pragma once

#include "common/json.h"
#include "common/units.h"
#include "proto/client.pb-c.h"
#include "proto/progress.h"

json_t *describe_node_json(const Triga__NodeList__Node *node, const char *server);

double describe_booked_cpus(const Triga__NodeList__Node *node);

/* `device` is an index into the node's devices. */
double describe_booked_share(const Triga__NodeList__Node *node, size_t device);
double describe_quarantine_s(const Triga__NodeList__Node *node, size_t device);

/* Both are empty for what is unknown. `seen` may be NULL. */
struct tg_short_text describe_used_memory(const Triga__Reading *seen);
struct tg_short_text describe_measure(double value, const char *unit);
