/* The protocol between sriskd and its clients.
 *
 * A client sends one line: a MUNGE credential whose payload is a JSON object with "version", "nonce" and "command".
 * sriskd answers with a JSON object, cut into pieces that each fit a credential, one a line, and closes. Each piece
 * starts with the nonce, its number and the count, and only the asking uid can decode it. If the request could not be
 * decoded, the answer is one plain line that starts with "refused: ". A request with "one_way" gets none. */
#pragma once

#include "common/config.h"

#include <sys/socket.h>
#include <sys/types.h>

enum { PROTOCOL_VERSION = 1, MAX_REQUEST_BYTES = 128 * 1024, MAX_NONCE_BYTES = 32 };
#define SOCKET_FILE "sriskd.sock"
#define REFUSED "refused: "

struct sender {
    uid_t uid;
    gid_t gid;
};

/* These four ask munged, and block while it does not answer. `munge_socket` may be NULL. */
bool wire_seal_request(const char *munge_socket, const json_t *request, buffer *out, struct error *err);
json_t *wire_open_request(const char *munge_socket, struct span line, struct sender *sender, struct error *err);
bool wire_seal_reply(const char *munge_socket, const char *nonce, struct span text, uid_t reader, buffer *out,
                     struct error *err);
json_t *wire_open_reply(const char *munge_socket, const char *nonce, struct span lines, struct sender *sender,
                        struct error *err);

/* Checks a request's payload. */
json_t *wire_parse_request(struct span payload, struct error *err);

struct address {
    struct sockaddr_storage storage;
    socklen_t len;
    int directory; /* held open for a path too long to fit, else -1 */
};
bool address_of_socket(const char *state_dir, struct address *address, struct error *err);
/* From HOST:PORT, or [IPV6]:PORT. */
bool address_of_host(const char *text, struct address *address, struct error *err);
void address_clear(struct address *address);
DEFINE_AUTO_VALUE(address, struct address, address_clear)

/* Whether a uid is root's, this process's own or SlurmUser's. */
bool is_slurm_user(const struct config *config, uid_t uid);
