#include "daemon/server.h"

#include "base/map.h"
#include "common/file.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <sys/stat.h>

enum { MUNGE_THREADS = 2, MAX_CONNECTIONS = 8192, REQUEST_SECONDS = 5, REPLY_SECONDS = 30 };
/* A peer is a uid on this host, or another host. Slurm's own users launch many jobs at once. */
enum { PER_PEER = 64, PER_TRUSTED_PEER = 2048 };

struct server {
    struct event_base *loop;
    char *socket_path, *munge_socket;
    struct worker *munge;
    request_handler *handle;
    void *context;
    size_t connections;
    struct map of_peer;
};

struct connection {
    struct task task;
    struct server *server;
    uint64_t peer;
    struct bufferevent *stream;
    struct event *deadline;
    buffer text; /* the request's line, and later the reply's */
    struct sender sender;
    json_t *request, *reply;
    struct error error;
};

static void hang_up(struct connection *connection)
{
    struct server *server = connection->server;
    map_put(&server->of_peer, connection->peer, map_get(&server->of_peer, connection->peer) - 1);
    if (!--server->connections)
        map_clear(&server->of_peer);
    bufferevent_free(connection->stream);
    event_free(connection->deadline);
    json_decref(connection->request);
    json_decref(connection->reply);
    free(connection->text.at);
    free(connection);
}

static void on_deadline(evutil_socket_t fd, short what, void *connection)
{
    hang_up(connection);
}

static void on_trouble(struct bufferevent *stream, short what, void *connection)
{
    hang_up(connection);
}

static void on_sent(struct bufferevent *stream, void *connection)
{
    /* The client need not wait while a long reply is freed. */
    shutdown(bufferevent_getfd(stream), SHUT_WR);
    hang_up(connection);
}

static void send_text(struct task *task)
{
    struct connection *connection = (struct connection *)task;
    if (connection->error.text[0]) {
        connection->text.len = 0;
        buffer_printf(&connection->text, REFUSED "%s\n", connection->error.text);
    }
    bufferevent_setcb(connection->stream, NULL, on_sent, on_trouble, connection);
    bufferevent_write(connection->stream, connection->text.at, connection->text.len);
    evtimer_add(connection->deadline, &(struct timeval){REPLY_SECONDS});
}

static void seal_reply(struct task *task)
{
    struct connection *connection = (struct connection *)task;
    AUTO(free) char *text = json_dumps(connection->reply, JSON_STYLE);
    connection->text.len = 0;
    wire_seal_reply(connection->server->munge_socket, json_get_text(connection->request, "nonce"), span_of(text),
                    connection->sender.uid, &connection->text, &connection->error);
}

static void answer(struct task *task)
{
    struct connection *connection = (struct connection *)task;
    struct server *server = connection->server;
    struct error err;
    if (!connection->request) {
        send_text(task);
        return;
    }
    connection->reply = server->handle(server->context, connection->request, connection->sender, &err);
    if (!connection->reply)
        connection->reply = json_pack("{s:o}", "error", json_words(err.text));
    if (json_get_flag(connection->request, "one_way")) {
        hang_up(connection);
        return;
    }
    *task = (struct task){seal_reply, send_text};
    worker_submit(server->munge, task);
}

static void open_request(struct task *task)
{
    struct connection *connection = (struct connection *)task;
    connection->request = wire_open_request(connection->server->munge_socket, buffer_span(&connection->text),
                                            &connection->sender, &connection->error);
}

/* From here until the reply is sent, nothing but a worker's return touches the connection. */
static void on_readable(struct bufferevent *stream, void *argument)
{
    struct connection *connection = argument;
    struct evbuffer *input = bufferevent_get_input(stream);
    size_t len = evbuffer_get_length(input);
    struct span arrived = {(const char *)evbuffer_pullup(input, -1), len}, line = span_cut(&arrived, '\n');
    buffer_add(&connection->text, line.at, line.len);
    evbuffer_drain(input, len);
    if (line.len == len && connection->text.len <= MAX_REQUEST_BYTES)
        return;
    bufferevent_disable(stream, EV_READ);
    evtimer_del(connection->deadline);
    connection->task = (struct task){open_request, answer};
    if (connection->text.len <= MAX_REQUEST_BYTES) {
        worker_submit(connection->server->munge, &connection->task);
        return;
    }
    error_set(&connection->error, "the request passes the limit of %d bytes", MAX_REQUEST_BYTES);
    send_text(&connection->task);
}

static uint64_t peer_of(int fd, const struct sockaddr *address, uint32_t *allowed)
{
    struct ucred local = {.uid = (uid_t)-1};
    *allowed = PER_PEER;
    if (address->sa_family == AF_INET)
        return hash_bytes(&((const struct sockaddr_in *)address)->sin_addr, sizeof(struct in_addr), 0);
    if (address->sa_family == AF_INET6)
        return hash_bytes(&((const struct sockaddr_in6 *)address)->sin6_addr, sizeof(struct in6_addr), 0);
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &local, &(socklen_t){sizeof local});
    *allowed = local.uid == 0 || local.uid == geteuid() ? PER_TRUSTED_PEER : PER_PEER;
    return local.uid;
}

static void on_connection(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address, int len,
                          void *argument)
{
    struct server *server = argument;
    uint32_t allowed;
    uint64_t peer = peer_of(fd, address, &allowed);
    uint32_t open = map_get(&server->of_peer, peer) == NONE ? 0 : map_get(&server->of_peer, peer);
    if (open >= allowed || (server->connections >= MAX_CONNECTIONS && allowed == PER_PEER)) {
        static const char busy[] = REFUSED "too many connections\n";
        send(fd, busy, sizeof busy - 1, MSG_NOSIGNAL | MSG_DONTWAIT);
        close(fd);
        return;
    }
    struct connection *connection = NEW(struct connection, 1);
    *connection = (struct connection){.server = server,
                                      .peer = peer,
                                      .stream = bufferevent_socket_new(server->loop, fd, BEV_OPT_CLOSE_ON_FREE),
                                      .deadline = evtimer_new(server->loop, on_deadline, connection)};
    map_put(&server->of_peer, peer, open + 1);
    server->connections++;
    bufferevent_setcb(connection->stream, on_readable, NULL, on_trouble, connection);
    bufferevent_set_max_single_write(connection->stream, 1 << 20);
    bufferevent_enable(connection->stream, EV_READ);
    evtimer_add(connection->deadline, &(struct timeval){REQUEST_SECONDS});
}

int listen_at(const struct address *address, const char *name, struct error *err)
{
    int fd = socket(address->storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (fd >= 0 && bind(fd, (const struct sockaddr *)&address->storage, address->len) == 0 &&
        listen(fd, MAX_CONNECTIONS) == 0)
        return fd;
    error_set(err, "cannot listen at %s: %m", name);
    auto_close(&fd);
    return -1;
}

static bool serve_at(struct server *server, const struct address *address, const char *name, struct error *err)
{
    int fd = listen_at(address, name, err);
    return fd >= 0 && evconnlistener_new(server->loop, on_connection, server, LEV_OPT_CLOSE_ON_EXEC, 0, fd);
}

struct server *server_start(struct event_base *loop, const struct config *config, request_handler *handle,
                            void *context, struct error *err)
{
    struct server *server = NEW(struct server, 1);
    *server = (struct server){loop,
                              string_printf("%s/" SOCKET_FILE, config->state_dir),
                              config->munge_socket ? copy_string(config->munge_socket) : NULL,
                              worker_new(loop, MUNGE_THREADS, err),
                              handle,
                              context};
    AUTO(address) struct address local = {0};
    struct address remote;
    if (!server->munge || (config->server && !(address_of_host(config->server, &remote, err) &&
                                               serve_at(server, &remote, config->server, err))))
        return NULL;
    unlink(server->socket_path);
    if (!address_of_socket(config->state_dir, &local, err) || !serve_at(server, &local, server->socket_path, err))
        return NULL;
    /* Anyone may ask; MUNGE says who did. */
    return chmod(server->socket_path, 0666) == 0 ? server
                                                 : FAIL_NULL(err, "cannot open up %s: %m", server->socket_path);
}

void server_stop(struct server *server)
{
    unlink(server->socket_path);
}
