/* Takes requests on the Unix socket and on TCP, checks who sent them, and sends the answers. wire.h has the protocol.
 * MUNGE is asked in workers, and no client can hold more than a share of the connections, or one for long. */
#pragma once

#include "common/wire.h"
#include "daemon/worker.h"

/* Returns the reply, or NULL with an error for the client. */
typedef json_t *request_handler(void *context, const json_t *request, struct sender sender, struct error *err);

/* Lasts as long as the process. */
struct server *server_start(struct event_base *loop, const struct config *config, request_handler *handle,
                            void *context, struct error *err);
/* Removes the socket's file. */
void server_stop(struct server *server);

/* A listening socket, or -1. */
int listen_at(const struct address *address, const char *name, struct error *err);
