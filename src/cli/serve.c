/* ptxstat serve: shows a database in the browser, until it is interrupted. */
#include <errno.h>
#include <signal.h>

#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "server/http.h"
#include "server/page.h"
#include "server/site.h"
#include "store/schema.h"

enum {
    DEFAULT_PORT = 8742,
    DEFAULT_QUERY_SECONDS = 10,
    WAIT_SECONDS = 10,
};

typedef struct {
    bool is_given;
    unsigned number;
} Port;

typedef struct {
    const char *database, *address;
    Port port;
    const char **allowed_hosts;
    double timeout;
} Settings;

static bool option_port(const OptionValue *value, void *field)
{
    Port *port = field;
    port->is_given = true;
    return parse_number(value->text, 0, UINT16_MAX, &port->number) ||
           option_refuse(value, "a number from 0 to 65535");
}

static bool is_readable(const char *path)
{
    Database database = {0};
    bool is_open = schema_open_to_read(&database, path, WAIT_SECONDS);
    if (is_open)
        warn_if_incomplete(&database, path);
    database_close(&database);
    if (!is_open)
        print_error("%s: %s", path, database.error);
    g_free(database.error);
    return is_open;
}

static bool start(HttpServer *server, HttpOptions options, Port port)
{
    options.port = port.is_given ? port.number : DEFAULT_PORT;
    int error = http_start(server, options);
    if (error == EADDRINUSE && !port.is_given) {
        options.port = 0;
        error = http_start(server, options);
    }
    if (error == EINVAL)
        print_error("--host takes an address such as 127.0.0.1 or ::1, not '%s'", options.address);
    else if (error)
        print_error("cannot listen on port %u of %s: %s", options.port, options.address, g_strerror(error));
    else if (!server->is_loopback)
        print_warning("whoever can reach %s can read the database, and the source files that it names",
                      options.address);
    return !error;
}

/* The signals are blocked before any thread starts, so that they all come here. */
static Status serve(const Settings *settings, Site *site)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);

    HttpServer server;
    g_autofree char *policy = page_policy(true);
    const char *address =
        settings->address && !g_str_equal(settings->address, "localhost") ? settings->address : "127.0.0.1";
    HttpOptions options = {address, 0, settings->allowed_hosts, policy, site_answer, site};
    if (!start(&server, options, settings->port))
        return STATUS_ERROR;
    g_autofree char *url = http_url(&server);
    puts(url);
    if (!output_flush_stdout()) {
        http_stop(&server);
        return STATUS_ERROR;
    }
    signal(SIGPIPE, SIG_IGN);
    print_note("serving %s; Ctrl-C stops it", settings->database);

    int received;
    sigwait(&endings, &received);
    /* A second signal need not wait for the answers under way. */
    pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
    site->is_closing = true;
    http_stop(&server);
    return STATUS_DONE;
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    if (!can_make_page(invocation))
        return STATUS_ERROR;
    if (!settings->database)
        return usage_error(invocation, "--db is needed; 'ptxstat index INPUT... --db FILE' makes one");
    if (!is_readable(settings->database))
        return STATUS_ERROR;
    Site site;
    site_init(&site, (SiteOptions){settings->database, invocation->source_roots,
                                   settings->timeout ? settings->timeout : DEFAULT_QUERY_SECONDS,
                                   find_ptxas(invocation), find_nvdisasm(invocation)});
    Status status = serve(settings, &site);
    site_clear(&site);
    return status;
}

const Command serve_command = {
    .name = "serve",
    .summary = "Explore a database of any size in the browser",
    .usage = "--db FILE [--port N]",
    .description =
        "Serves the page of 'ptxstat html' for a database that 'ptxstat index' wrote, with every kernel's "
        "full detail and an SQL console. Prints its URL, and runs until it is interrupted. The "
        "database is only read.",
    .examples =
        STRINGS("ptxstat serve --db kernels.db", "ptxstat serve --db kernels.db --source-root src --port 0"),
    .options =
        (const Option[]){
            {"db", "FILE", option_string, offsetof(Settings, database), .help = "The database to show"},
            {"port", "N", option_port, offsetof(Settings, port),
             .help = "The port; 0 takes any that is free (default: 8742, or any if that is taken)"},
            PAGE_SOURCE_ROOT_OPTION,
            NO_NVDISASM_OPTION,
            {"timeout", "SECONDS", option_seconds, offsetof(Settings, timeout),
             .help = "Stop a query of the SQL console after this long (default: 10)"},
            {"host", "ADDRESS", option_string, offsetof(Settings, address),
             .help = "Listen on this address (default: 127.0.0.1). There is no password"},
            {"allow-host", "NAME", option_append, offsetof(Settings, allowed_hosts),
             .help = "Also answer requests that are addressed to NAME, as a proxy's are; may be repeated"},
            {0},
        },
    .settings_size = sizeof(Settings),
    .run = run,
};
