#include "common/client.h"

#include "common/file.h"
#include "common/wire.h"

#include <errno.h>
#include <poll.h>
#include <sys/random.h>

enum { MAX_REPLY_BYTES = 256 << 20 };

struct exchange {
    int fd;
    usec deadline;
    bool connected;
    char nonce[MAX_NONCE_BYTES + 1];
};

static void exchange_end(struct exchange *exchange)
{
    auto_close(&exchange->fd);
}
DEFINE_AUTO_VALUE(exchange, struct exchange, exchange_end)

static bool wait_for(const struct exchange *exchange, short event, struct error *err)
{
    for (usec left; (left = exchange->deadline - clock_steady()) > 0;)
        if (poll(&(struct pollfd){exchange->fd, event}, 1, (int)(left / MILLISECOND) + 1) > 0)
            return true;
    return FAIL(err, "sriskd did not answer in time");
}

static bool connect_to(struct exchange *exchange, const struct config *config, struct error *err)
{
    AUTO(free) char *path = string_printf("%s/" SOCKET_FILE, config->state_dir);
    AUTO(address) struct address address = {0};
    bool remote = config->server && access(path, F_OK) != 0;
    if (!(remote ? address_of_host(config->server, &address, err)
                 : address_of_socket(config->state_dir, &address, err)))
        return false;
    exchange->fd = socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int problem =
        exchange->fd < 0 || connect(exchange->fd, (struct sockaddr *)&address.storage, address.len) ? errno : 0;
    if (problem == EINPROGRESS) {
        if (!wait_for(exchange, POLLOUT, err))
            return false;
        getsockopt(exchange->fd, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof problem});
    }
    exchange->connected = !problem;
    return !problem || FAIL(err, "cannot reach sriskd at %s: %s; is it running?", remote ? config->server : path,
                            strerror(problem));
}

static bool send_request(struct exchange *exchange, const struct config *config, json_t *request, struct error *err)
{
    AUTO(json) json_t *owned = request;
    AUTO(free) buffer line = {0};
    unsigned long long random[2];
    if (!request)
        return FAIL(err, "the request holds text that is not UTF-8");
    if (getrandom(random, sizeof random, GRND_NONBLOCK) != sizeof random)
        return FAIL(err, "cannot make a nonce: %m");
    snprintf(exchange->nonce, sizeof exchange->nonce, "%llx%llx", random[0], random[1]);
    json_object_update_new(owned, json_pack("{s:i, s:s}", "version", PROTOCOL_VERSION, "nonce", exchange->nonce));
    if (!connect_to(exchange, config, err) || !wire_seal_request(config->munge_socket, owned, &line, err))
        return false;
    for (struct span rest = buffer_span(&line); rest.len;) {
        ssize_t sent = send(exchange->fd, rest.at, rest.len, MSG_NOSIGNAL);
        if (sent >= 0)
            span_skip(&rest, (size_t)sent);
        else if (errno != EAGAIN)
            return FAIL(err, "cannot send to sriskd: %m");
        else if (!wait_for(exchange, POLLOUT, err))
            return false;
    }
    return true;
}

static bool receive(const struct exchange *exchange, buffer *lines, struct error *err)
{
    while (wait_for(exchange, POLLIN, err)) {
        RESERVE(*lines, lines->len + 65536);
        ssize_t got = recv(exchange->fd, lines->at + lines->len, lines->cap - lines->len, 0);
        if (got == 0 || (got < 0 && errno == ECONNRESET))
            return true;
        if (got < 0 && errno != EAGAIN)
            return FAIL(err, "cannot read from sriskd: %m");
        lines->len += (size_t)MAX(got, 0);
        if (lines->len > MAX_REPLY_BYTES)
            return FAIL(err, "sriskd's answer is too long");
    }
    return false;
}

json_t *client_ask(const struct config *config, json_t *request, usec patience, bool *away, struct error *err)
{
    AUTO(exchange) struct exchange exchange = {-1, clock_steady() + patience};
    AUTO(free) buffer lines = {0};
    bool answered = send_request(&exchange, config, request, err) && receive(&exchange, &lines, err);
    if (away)
        *away = !exchange.connected;
    struct sender sender = {0};
    AUTO(json) json_t *reply =
        answered ? wire_open_reply(config->munge_socket, exchange.nonce, buffer_span(&lines), &sender, err) : NULL;
    if (reply && !is_slurm_user(config, sender.uid))
        return FAIL_NULL(err, "the answer came from uid %u, which is not root or SlurmUser=%s", sender.uid,
                         config->slurm_user);
    return json_object_get(reply, "error") ? FAIL_NULL(err, "%s", json_get_text(reply, "error")) : TAKE(reply);
}

bool client_tell(const struct config *config, json_t *request, usec patience, struct error *err)
{
    AUTO(exchange) struct exchange exchange = {-1, clock_steady() + patience};
    json_object_set_new(request, "one_way", json_true());
    return send_request(&exchange, config, request, err);
}
