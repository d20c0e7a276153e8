#include "common/wire.h"

#include "common/file.h"

#include <fcntl.h>
#include <munge.h>
#include <netdb.h>
#include <pwd.h>
#include <sys/un.h>

/* munged takes at most a megabyte, and a piece must still fit once it is in base64. */
enum { PIECE_BYTES = 512 * 1024 };

DEFINE_AUTO(munge, munge_ctx_t, munge_ctx_destroy)

static munge_ctx_t munge_open(const char *socket)
{
    munge_ctx_t munge = munge_ctx_create();
    if (munge && socket)
        munge_ctx_set(munge, MUNGE_OPT_SOCKET, socket);
    return munge;
}

static bool munge_succeeded(munge_ctx_t munge, munge_err_t status, struct error *err)
{
    const char *detail = munge ? munge_ctx_strerror(munge) : NULL;
    return status == EMUNGE_SUCCESS || FAIL(err, "MUNGE: %s", detail ? detail : munge_strerror(status));
}

static bool seal(munge_ctx_t munge, struct span payload, buffer *out, struct error *err)
{
    AUTO(free) char *credential = NULL;
    if (!munge_succeeded(
            munge, munge ? munge_encode(&credential, munge, payload.at, (int)payload.len) : EMUNGE_NO_MEMORY, err))
        return false;
    buffer_add(out, credential, strlen(credential));
    buffer_add(out, "\n", 1);
    return true;
}

/* `payload` must be empty. */
static bool unseal(const char *socket, struct span line, buffer *payload, struct sender *sender, struct error *err)
{
    AUTO(munge) munge_ctx_t munge = munge_open(socket);
    AUTO(free) char *credential = span_copy(line);
    void *bytes = NULL;
    int len = 0;
    munge_err_t status =
        munge ? munge_decode(credential, munge, &bytes, &len, &sender->uid, &sender->gid) : EMUNGE_NO_MEMORY;
    *payload = (buffer){bytes, (size_t)len, (size_t)len};
    return munge_succeeded(munge, status, err);
}

bool wire_seal_request(const char *munge_socket, const json_t *request, buffer *out, struct error *err)
{
    AUTO(munge) munge_ctx_t munge = munge_open(munge_socket);
    AUTO(free) char *text = json_dumps(request, JSON_STYLE);
    return seal(munge, span_of(text), out, err) &&
           (out->len <= MAX_REQUEST_BYTES || FAIL(err, "the request passes the limit of %d bytes", MAX_REQUEST_BYTES));
}

json_t *wire_parse_request(struct span payload, struct error *err)
{
    AUTO(json) json_t *request = json_loadb(payload.at, payload.len, JSON_REJECT_DUPLICATES, NULL);
    size_t nonce = strlen(json_get_text(request, "nonce"));
    if (!nonce || nonce > MAX_NONCE_BYTES || !*json_get_text(request, "command"))
        return FAIL_NULL(err, "that is not a request of srisk's");
    if (json_get_integer(request, "version") != PROTOCOL_VERSION)
        return FAIL_NULL(err, "sriskd speaks version %d of the protocol, not %lld", PROTOCOL_VERSION,
                         (long long)json_get_integer(request, "version"));
    return TAKE(request);
}

json_t *wire_open_request(const char *munge_socket, struct span line, struct sender *sender, struct error *err)
{
    AUTO(free) buffer payload = {0};
    return unseal(munge_socket, line, &payload, sender, err) ? wire_parse_request(buffer_span(&payload), err) : NULL;
}

static char *piece_heading(const char *nonce, size_t number, size_t count)
{
    return string_printf("%s %zu/%zu\n", nonce, number + 1, count);
}

bool wire_seal_reply(const char *munge_socket, const char *nonce, struct span text, uid_t reader, buffer *out,
                     struct error *err)
{
    AUTO(munge) munge_ctx_t munge = munge_open(munge_socket);
    if (munge)
        munge_ctx_set(munge, MUNGE_OPT_UID_RESTRICTION, reader);
    for (size_t number = 0, count = text.len / PIECE_BYTES + 1; number < count; number++) {
        AUTO(free) char *heading = piece_heading(nonce, number, count);
        AUTO(free) buffer piece = {0};
        buffer_add(&piece, heading, strlen(heading));
        buffer_add(&piece, text.at + number * PIECE_BYTES, MIN(PIECE_BYTES, text.len - number * PIECE_BYTES));
        if (!seal(munge, buffer_span(&piece), out, err))
            return false;
    }
    return true;
}

json_t *wire_open_reply(const char *munge_socket, const char *nonce, struct span lines, struct sender *sender,
                        struct error *err)
{
    AUTO(free) buffer text = {0};
    size_t count = 0;
    if (span_eat(&lines, SPAN(REFUSED)))
        return FAIL_NULL(err, "sriskd refused the request: %.*s", SHOWN(span_trim(lines)));
    for (struct span rest = lines; rest.len; count++)
        span_cut(&rest, '\n');
    for (size_t number = 0; number < count; number++) {
        AUTO(free) char *heading = piece_heading(nonce, number, count);
        AUTO(free) buffer payload = {0};
        uid_t first = sender->uid;
        if (!unseal(munge_socket, span_cut(&lines, '\n'), &payload, sender, err))
            return FAIL_NULL(err, "cannot read sriskd's answer: %s", err->text);
        struct span piece = buffer_span(&payload);
        if (!span_eat(&piece, span_of(heading)) || (number && sender->uid != first))
            return FAIL_NULL(err, "sriskd's answer is cut short, or is not to this request");
        buffer_add(&text, piece.at, piece.len);
    }
    AUTO(json) json_t *reply = json_loadb(buffer_text(&text), text.len, 0, NULL);
    return json_is_object(reply) ? TAKE(reply) : FAIL_NULL(err, "sriskd closed the connection without an answer");
}

bool address_of_socket(const char *state_dir, struct address *address, struct error *err)
{
    struct sockaddr_un *local = (struct sockaddr_un *)&address->storage;
    *address = (struct address){.len = sizeof *local, .directory = -1};
    local->sun_family = AF_UNIX;
    if (snprintf(local->sun_path, sizeof local->sun_path, "%s/" SOCKET_FILE, state_dir) < (int)sizeof local->sun_path)
        return true;
    address->directory = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    snprintf(local->sun_path, sizeof local->sun_path, "/proc/self/fd/%d/" SOCKET_FILE, address->directory);
    return address->directory >= 0 || FAIL(err, "cannot open %s: %m", state_dir);
}

bool address_of_host(const char *text, struct address *address, struct error *err)
{
    const char *colon = strrchr(text, ':');
    *address = (struct address){.directory = -1};
    if (!colon || colon == text || !is_digit(colon[1]) || strtol(colon + 1, NULL, 10) > UINT16_MAX)
        return FAIL(err, "'%s' is not HOST:PORT", text);
    bool bracketed = text[0] == '[' && colon[-1] == ']';
    AUTO(free) char *host = span_copy(span_between(text + bracketed, colon - bracketed));
    struct addrinfo *found;
    int status = getaddrinfo(host, colon + 1,
                             &(struct addrinfo){.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, &found);
    if (status)
        return FAIL(err, "cannot look up %s: %s", text, gai_strerror(status));
    memcpy(&address->storage, found->ai_addr, address->len = found->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

void address_clear(struct address *address)
{
    if (address->len)
        auto_close(&address->directory);
}

bool is_slurm_user(const struct config *config, uid_t uid)
{
    char room[4096];
    struct passwd entry, *found = NULL;
    return uid == 0 || uid == geteuid() ||
           (getpwnam_r(config->slurm_user, &entry, room, sizeof room, &found) == 0 && found && found->pw_uid == uid);
}
