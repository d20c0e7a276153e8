#include "mpi/ranks.h"

#include <mpi.h>
#include <signal.h>

enum { LEADER = 0 };

/* What precedes the weights and the batch. Zeroed, it says that there is no more work. */
struct order {
    struct decoder_shape shape;
    struct loss weight;
    size_t sequences, rows, risks;
};

static struct share own_share(void)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return (struct share){(size_t)rank, (size_t)ranks};
}

static struct order broadcast_order(struct order order)
{
    MPI_Bcast(&order, sizeof order, MPI_BYTE, LEADER, MPI_COMM_WORLD);
    return order;
}

static void add_up(void *values, size_t count, MPI_Datatype type)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    MPI_Reduce(own_share().part == LEADER ? MPI_IN_PLACE : values, values, (int)count, type, MPI_SUM, LEADER,
               MPI_COMM_WORLD);
}

/* Every rank's part in a step. All but the leader receive the weights and the batch into room that they have made. */
static struct loss step(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                        const struct order *order, float *gradients)
{
    MPI_Bcast(decoder->weights, (int)decoder->count, MPI_FLOAT, LEADER, MPI_COMM_WORLD);
    MPI_Bcast(batch->ends.at, (int)order->sequences, MPI_UINT32_T, LEADER, MPI_COMM_WORLD);
    MPI_Bcast(batch->inputs.at, (int)(order->rows * order->shape.inputs), MPI_UINT32_T, LEADER, MPI_COMM_WORLD);
    MPI_Bcast(batch->next.at, (int)order->rows, MPI_UINT32_T, LEADER, MPI_COMM_WORLD);
    MPI_Bcast(batch->risks.at, (int)order->risks, MPI_FLOAT, LEADER, MPI_COMM_WORLD);
    struct loss own = gradient_of_share(pass, decoder, batch, own_share(), order->weight, gradients);
    double losses[] = {own.next, own.risk};
    add_up(gradients, decoder->count, MPI_FLOAT);
    add_up(losses, COUNT(losses), MPI_DOUBLE);
    return (struct loss){losses[0], losses[1]};
}

struct loss ranks_gradient(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                           struct loss weight, float *gradients)
{
    struct order order = broadcast_order(
        (struct order){decoder->shape, weight, batch->ends.len, sequences_rows(batch), batch->risks.len});
    return step(pass, decoder, batch, &order, gradients);
}

static void follow(void)
{
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(decoder) struct decoder *decoder = NULL;
    AUTO(free) float *gradients = NULL;
    for (struct order order; (order = broadcast_order((struct order){0})).sequences;) {
        /* One training has one shape. */
        decoder = decoder ? decoder : decoder_new(&order.shape, 0);
        gradients = gradients ? gradients : floats_new(decoder->count);
        memset(gradients, 0, decoder->count * sizeof *gradients);
        AUTO(sequences) struct sequences batch = {0};
        EXTEND(batch.ends, order.sequences);
        EXTEND(batch.inputs, order.rows * order.shape.inputs);
        EXTEND(batch.next, order.rows);
        EXTEND(batch.risks, order.risks);
        step(pass, decoder, &batch, &order, gradients);
    }
}

void ranks_join(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    if (own_share().part == LEADER)
        return;
    /* At a time limit, the leader needs the step in hand to be finished before it can save. */
    signal(SIGTERM, SIG_IGN);
    follow();
    MPI_Finalize();
    exit(0);
}

void ranks_leave(void)
{
    broadcast_order((struct order){0});
    MPI_Finalize();
}
