/* Each job's log lines as a document, and the job paper's features of it. */
#pragma once

#include "risk/train.h"

enum feature_group { TEMPORAL, NUMERICAL, INFOMAP, LDA, TAGS, TF_IDF, FEATURE_GROUPS };

struct document {
    enum job_state state;
    usec start, end;
    ARRAY(struct entry) entries;
};

/* A sample of the jobs that have lines. Empty when zeroed. */
struct documents {
    ARRAY(struct document) list;
    struct names shapes;
    struct names words, tags;   /* the commonest */
    ARRAY(id_list) shape_words; /* by shape */
    id_list shape_tags;
};

bool documents_collect(struct documents *documents, struct store *store, const struct training *training,
                       struct error *err);
void documents_clear(struct documents *documents);
DEFINE_AUTO_VALUE(documents, struct documents, documents_clear)

/* How much of each job is seen: its first lines, or its first stretch of time. 0 is no limit. */
struct cut {
    size_t lines;
    usec time;
};
/* Whether the job is still running at the cut. */
bool document_outlasts(const struct document *document, struct cut cut);

/* values[group] is [documents, widths[group]]. */
struct features {
    float *values[FEATURE_GROUPS];
    size_t widths[FEATURE_GROUPS];
};

/* Makes the groups in a set of bits. What has to be fitted is fitted on the documents marked in `training`. */
bool documents_describe(const struct documents *documents, struct cut cut, const bool *training, unsigned groups,
                        uint64_t seed, struct features *features, struct error *err);
void features_clear(struct features *features);
DEFINE_AUTO_VALUE(features, struct features, features_clear)

/* Of a temporal, numerical or TF-IDF feature. */
const char *documents_feature_name(const struct documents *documents, enum feature_group group, size_t column);
