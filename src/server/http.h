/* An HTTP server with a thread for each connection. It answers only requests that are addressed to one of its
   own names, and that come from its own pages. */
#pragma once

#include "render/json.h"

typedef struct {
    const char *name, *value;
} UrlArgument;

typedef struct {
    Arena arena;
    const char *method, *path;
    VECTOR(UrlArgument) arguments; /* decoded */
    Text body;
} Request;

/* Returns the value of the first argument of that name, or NULL. */
const char *request_argument(const Request *request, const char *name);

typedef enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_WRONG_METHOD = 405,
    HTTP_TOO_LARGE = 413,
    HTTP_WRONG_TYPE = 415,
    HTTP_FAILED = 500,
} HttpStatus;

typedef struct {
    HttpStatus status;
    const char *type;
    char *body; /* from malloc() */
    size_t length;
} Reply;

/* Takes the JSON from the writer's memory. */
Reply reply_json(JsonWriter *json);
/* The body is {"error": message}. */
Reply reply_error(HttpStatus status, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct {
    const char *address;              /* numeric */
    unsigned port;                    /* 0 for any that is free */
    const char *const *allowed_hosts; /* more names for the Host header, up to a NULL; or NULL */
    const char *policy;               /* the content security policy */
    Reply (*answer)(Request *request, void *context);
    void *context;
} HttpOptions;

typedef struct {
    HttpOptions options;
    struct MHD_Daemon *daemon;
    unsigned port;
    bool is_loopback;
} HttpServer;

/* Returns 0, or an errno: EINVAL if the address is malformed. The server must not move. */
int http_start(HttpServer *server, HttpOptions options);
/* Waits for the answers under way. */
void http_stop(HttpServer *server);

/* The caller frees it. */
char *http_url(const HttpServer *server);
