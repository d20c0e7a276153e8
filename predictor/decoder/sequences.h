/* A batch of sequences of any lengths, end to end, with no padding. Empty when zeroed. */
#pragma once

#include "common/memory.h"

/* A target that takes no part in the loss. */
#define NO_TOKEN UINT32_MAX
#define NO_RISK (-1.0F)

struct sequences {
    id_list ends;     /* the row after each sequence's last */
    id_list inputs;   /* [rows, inputs] */
    id_list next;     /* [rows]: the token that follows; for training */
    float_list risks; /* [sequences, risks]: 0 or 1; for training */
};

static inline size_t sequences_start(const struct sequences *batch, size_t sequence)
{
    return sequence ? batch->ends.at[sequence - 1] : 0;
}

static inline size_t sequences_rows(const struct sequences *batch)
{
    return sequences_start(batch, batch->ends.len);
}

static inline void sequences_add_row(struct sequences *batch, const uint32_t *inputs, size_t count, uint32_t next)
{
    for (size_t i = 0; i < count; i++)
        PUSH(batch->inputs, inputs[i]);
    PUSH(batch->next, next);
}

/* Ends a sequence, which must have at least one row and at most a context of them. */
static inline void sequences_end(struct sequences *batch)
{
    PUSH(batch->ends, (uint32_t)batch->next.len);
}

static inline void sequences_reset(struct sequences *batch)
{
    batch->ends.len = batch->inputs.len = batch->next.len = batch->risks.len = 0;
}

static inline void sequences_clear(struct sequences *batch)
{
    free(batch->ends.at);
    free(batch->inputs.at);
    free(batch->next.at);
    free(batch->risks.at);
}
DEFINE_AUTO_VALUE(sequences, struct sequences, sequences_clear)
