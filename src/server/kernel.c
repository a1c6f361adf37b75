/* The route of the Kernel view. The source files come with the kernel that names them, so no request can
   name a file. */
#include "render/page_kernel/kernel_json.h"
#include "server/page_source.h"
#include "server/visit.h"
#include "store/load.h"

enum {
    MOST_SOURCE_BYTES = 32 << 20
};

static void add_sources(json_t *body, const SiteOptions *options, const ModuleResult *module)
{
    g_auto(Arena) arena = {0};
    g_autoptr(SourceReader) reader =
        page_source_reader_new((SourceOptions){options->source_roots, .database = options->database});
    NamedSources named = function_named_sources(&arena, module->functions.items);
    json_t *texts = json_object(), *caveats = json_object();
    size_t bytes = 0;
    VECTOR_EACH (location, named) {
        const SourceFile *file =
            bytes < MOST_SOURCE_BYTES ? page_source_find(reader, module->source, location) : NULL;
        if (!file)
            continue;
        g_autofree char *key = g_utf8_make_valid(file->name, -1);
        json_object_set_new(texts, key, json_string(file->text.data));
        json_object_set_new(caveats, key, json_of_source_caveats(file));
        bytes += file->text.length;
    }
    json_object_set_new(body, "sources", texts);
    json_object_set_new(body, "caveats", caveats);
}

static Reply reply_kernel(Visit *visit, int64_t id)
{
    g_autoptr(ModuleResult) module = load_function(&visit->database, id, KERNEL_JSON_PARTS);
    if (!module || !module->functions.count)
        return reply_error(HTTP_NOT_FOUND, "there is no function with this id");
    json_t *body = json_pack("{so}", "data", kernel_json(module, module->functions.items));
    add_sources(body, &visit->site->options, module);
    return reply_json(body);
}

Reply route_kernel(Visit *visit)
{
    const char *text = request_argument(visit->request, "id");
    gint64 id;
    if (!text || !g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &id, NULL))
        return reply_error(HTTP_BAD_REQUEST, "id must be the id of a function");
    pthread_mutex_lock(&visit->site->analysis);
    Reply reply = reply_kernel(visit, id);
    pthread_mutex_unlock(&visit->site->analysis);
    return reply;
}
