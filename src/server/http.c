#include "server/http.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <unistd.h>

enum {
    LARGEST_BODY = 1 << 20,
    MOST_CONNECTIONS = 128,
    IDLE_SECONDS = 120,
    STACK_BYTES = 16 << 20, /* SQLite's parser recurses, up to its own limits */
};

const char *request_argument(const Request *request, const char *name)
{
    VECTOR_EACH (argument, request->arguments)
        if (g_str_equal(argument->name, name))
            return argument->value;
    return NULL;
}

Reply reply_json(JsonWriter *json)
{
    char *body = json_take_memory(json);
    return (Reply){HTTP_OK, "application/json", body, strlen(body)};
}

Reply reply_error(HttpStatus status, const char *format, ...)
{
    g_autofree char *message = NULL;
    FORMAT_ARGUMENTS(message, format);
    JsonWriter json;
    json_open_memory(&json);
    JSON_ADD_OBJECT(&json, NULL, json_text("error", message));
    Reply reply = reply_json(&json);
    reply.status = status;
    return reply;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Removes the brackets and the port, which a tunnel may have changed. Returns NULL if the host is
   malformed. */
static char *host_name(const char *host)
{
    g_autofree char *name = NULL;
    g_autofree char *url = g_strconcat("http://", host, NULL);
    if (strpbrk(host, "/@?#%") ||
        !g_uri_split(url, G_URI_FLAGS_NONE, NULL, NULL, &name, NULL, NULL, NULL, NULL, NULL) || !name)
        return NULL;
    return g_ascii_strdown(name, -1);
}

/* A site can point its own name at this machine, and its scripts could then read our answers. It cannot do so
   with an address. */
static bool is_own_host(const HttpServer *server, const char *host)
{
    g_autofree char *name = host ? host_name(host) : NULL;
    if (!name)
        return false;
    for (const char *const *allowed = server->options.allowed_hosts; allowed && *allowed; allowed++)
        if (g_ascii_strcasecmp(*allowed, name) == 0)
            return true;
    return g_strv_contains(STRINGS("localhost", "127.0.0.1", "::1"), name) ||
           g_str_equal(name, server->options.address) ||
           (!server->is_loopback && g_hostname_is_ip_address(name));
}

/* Another site cannot read our answers, but it could keep us busy. It may still link to the page itself. */
static bool is_from_another_site(struct MHD_Connection *connection, const char *path)
{
    const char *site = header(connection, "Sec-Fetch-Site");
    return site && !g_str_equal(site, "same-origin") && !g_str_equal(site, "none") && !g_str_equal(path, "/");
}

static enum MHD_Result add_argument(void *context, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    Request *request = context;
    VECTOR_PUSH(&request->arena, request->arguments, (UrlArgument){name, value ? value : ""});
    return MHD_YES;
}

static Reply answer(const HttpServer *server, struct MHD_Connection *connection, Request *request)
{
    const char *type = header(connection, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (!is_own_host(server, header(connection, MHD_HTTP_HEADER_HOST)))
        return reply_error(HTTP_FORBIDDEN, "this server does not go by that name; --allow-host adds one");
    if (is_from_another_site(connection, request->path))
        return reply_error(HTTP_FORBIDDEN, "other sites may not use this server");
    if (request->body.length > LARGEST_BODY)
        return reply_error(HTTP_TOO_LARGE, "a request may have at most %d bytes", LARGEST_BODY);
    /* A browser sends this type to another site only if that site permits it. */
    if (request->body.length && !(type && g_str_has_prefix(type, "application/json")))
        return reply_error(HTTP_WRONG_TYPE, "the Content-Type must be application/json");
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, request);
    return server->options.answer(request, server->options.context);
}

static enum MHD_Result send_reply(const HttpServer *server, struct MHD_Connection *connection, Reply reply)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply.length, reply.body, MHD_RESPMEM_MUST_FREE);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply.type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "Content-Security-Policy", server->options.policy);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    enum MHD_Result result = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

/* Called once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result receive(void *context, struct MHD_Connection *connection, const char *path,
                               const char *method, G_GNUC_UNUSED const char *version, const char *piece,
                               size_t *piece_length, void **state)
{
    GString *body = *state;
    if (!body) {
        *state = g_string_new(NULL);
        return MHD_YES;
    }
    if (*piece_length) {
        if (body->len <= LARGEST_BODY)
            g_string_append_len(body, piece, (gssize)*piece_length);
        *piece_length = 0;
        return MHD_YES;
    }
    Request request = {.method = method, .path = path, .body = {body->str, body->len}};
    Reply reply = answer(context, connection, &request);
    arena_free(&request.arena);
    return send_reply(context, connection, reply);
}

static void forget_request(G_GNUC_UNUSED void *context, G_GNUC_UNUSED struct MHD_Connection *connection,
                           void **state, G_GNUC_UNUSED enum MHD_RequestTerminationCode reason)
{
    if (*state)
        g_string_free(g_steal_pointer(state), TRUE);
}

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static bool parse_address(HttpServer *server, Address *address)
{
    uint16_t port = htons((uint16_t)server->options.port);
    address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
    if (inet_pton(AF_INET, server->options.address, &address->v4.sin_addr) == 1) {
        server->is_loopback = ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
        return true;
    }
    address->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port};
    bool is_address = inet_pton(AF_INET6, server->options.address, &address->v6.sin6_addr) == 1;
    server->is_loopback = IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return is_address;
}

/* libmicrohttpd could open the socket itself, but would not say why that failed. */
static bool listen_at(int listener, Address *address)
{
    socklen_t length = sizeof *address;
    return setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
           bind(listener, &address->any, length) == 0 && listen(listener, SOMAXCONN) == 0 &&
           getsockname(listener, &address->any, &length) == 0;
}

int http_start(HttpServer *server, HttpOptions options)
{
    *server = (HttpServer){.options = options};
    Address address = {.v6 = {0}};
    if (!parse_address(server, &address))
        return EINVAL;
    int listener = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return errno;
    if (!listen_at(listener, &address)) {
        int error = errno;
        close(listener);
        return error;
    }
    server->port = ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, receive,
        server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, forget_request, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES, MHD_OPTION_END);
    return server->daemon ? 0 : EAGAIN;
}

void http_stop(HttpServer *server)
{
    MHD_stop_daemon(server->daemon);
}

char *http_url(const HttpServer *server)
{
    const char *host = server->options.address;
    bool is_any = g_str_equal(host, "0.0.0.0") || g_str_equal(host, "::");
    return g_uri_join(G_URI_FLAGS_NONE, "http", NULL, is_any ? "localhost" : host, (int)server->port, "/",
                      NULL, NULL);
}
