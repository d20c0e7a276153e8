/* Reads from slurmctld. Each call may block for as long as Slurm's time-outs allow. */
#pragma once

#include "base/cluster.h"

/* Must succeed once before anything else that reaches slurmctld or slurmdbd, and may be tried again until it does. */
bool controller_start(struct error *err);

/* Four calls to slurmctld, whatever the size of the cluster. */
struct cluster *controller_read(struct error *err);
/* A cluster of just that node, or of that job's components or tasks. */
struct cluster *controller_read_node(const char *name, struct error *err);
struct cluster *controller_read_job(uint32_t number, struct error *err);
