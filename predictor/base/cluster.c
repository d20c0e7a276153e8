#include "base/cluster.h"

void cluster_index(struct cluster *cluster)
{
    EACH (node, cluster->nodes)
        map_put(&cluster->node_of_name, hash_span(span_of(node->name)), (uint32_t)(node - cluster->nodes.at));
    EACH (job, cluster->jobs)
        map_put(&cluster->job_of_number, job->job.number, (uint32_t)(job - cluster->jobs.at));
}

const struct cluster_node *cluster_node(const struct cluster *cluster, const char *name)
{
    uint32_t index = map_get(&cluster->node_of_name, hash_span(span_of(name)));
    return index == NONE ? NULL : &cluster->nodes.at[index];
}

const struct cluster_job *cluster_job(const struct cluster *cluster, uint32_t number)
{
    uint32_t index = map_get(&cluster->job_of_number, number);
    return index == NONE ? NULL : &cluster->jobs.at[index];
}

bool node_has_reason(const struct cluster_node *node, const char *reason)
{
    struct span rest = span_of(node->reason);
    if (!node->drained || !span_eat(&rest, span_of(reason)))
        return false;
    while (span_eat(&rest, SPAN(" : Not responding")) || span_eat(&rest, SPAN(" : reboot issued")) ||
           span_eat(&rest, SPAN(" : reboot complete")) || span_eat(&rest, SPAN(" : reboot timed out")))
        continue;
    return !rest.len;
}

void cluster_free(struct cluster *cluster)
{
    EACH (node, cluster->nodes) {
        free(node->partitions.at);
        free(node->jobs.at);
    }
    free(cluster->nodes.at);
    free(cluster->jobs.at);
    names_clear(&cluster->partitions);
    names_clear(&cluster->text);
    map_clear(&cluster->node_of_name);
    map_clear(&cluster->job_of_number);
    free(cluster);
}
