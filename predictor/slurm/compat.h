/* Slurm's headers, and every difference between its releases that srisk meets. */
#pragma once

/* From 26.05 several calls take a step id; this keeps the forms that take a job's number. */
#define SLURM_BACKWARD_COMPAT 1

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

/* These types changed their names, and whether they are pointers, between 23.02 and 24.11. */
typedef __typeof__(slurm_hostlist_create("")) slurm_hosts;
typedef __typeof__(slurm_list_create(NULL)) slurm_list;

#ifdef HAVE_JOB_INFO_T_STEP_ID
#define JOB_NUMBER(info) ((info)->step_id.job_id)
#else
#define JOB_NUMBER(info) ((info)->job_id)
#endif

#if !HAVE_DECL_SLURM_FREE_CTL_CONF
#define slurm_free_ctl_conf slurm_free_conf
#endif

/* Exported by every release, though not declared. */
char *slurm_node_state_string(uint32_t state);
slurmdb_job_rec_t *slurmdb_create_job_rec(void);
