#include "input/triton.h"

#include <jansson.h>

#include "input/ptx_text.h"
#include "input/tiles.h"

enum {
    /* Triton's has about a kilobyte. An archive shows this much of a member before it is unpacked. */
    TOO_LARGE_FOR_METADATA = 64 << 10,
    TOO_SHORT_TO_TELL = 16,
};

#define TILES_WORD " tiles="

const char *const triton_extensions[] = {".json", ".ttir", ".ttgir", NULL};

static json_int_t count_of(const json_t *root, const char *key)
{
    const json_t *value = json_object_get(root, key);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

/* The parts of a variant, each left out if it is under its least. */
static const struct {
    const char *word, *key;
    json_int_t least;
} parts[] = {{"warps=", "num_warps", 1},
             {"stages=", "num_stages", 0},
             {"shared=", "shared", 0},
             {"ctas=", "num_ctas", 2}};

static const char *variant_of(const json_t *root, Arena *arena)
{
    g_autoptr(GString) variant = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (count_of(root, parts[i].key) >= parts[i].least)
            g_string_append_printf(variant, "%s%s%" JSON_INTEGER_FORMAT, i ? " " : "", parts[i].word,
                                   count_of(root, parts[i].key));
    return arena_string(arena, variant->str);
}

Text triton_json(TritonLaunch launch, Arena *arena)
{
    if (!launch.variant)
        return (Text){0};
    json_t *root = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const char *part = strstr(launch.variant, parts[i].word);
        if (part)
            json_object_set_new(root, parts[i].key,
                                json_integer(g_ascii_strtoll(part + strlen(parts[i].word), NULL, 10)));
    }
    const char *tiles = strstr(launch.variant, TILES_WORD);
    if (tiles)
        json_object_set_new(root, "tiles", json_string(tiles + strlen(TILES_WORD)));
    g_autofree char *json = json_dumps(root, 0);
    json_decref(root);
    return text_of(arena_format(arena, "%s\n", json));
}

/* What cannot be parsed is Triton's if it has its keys, or nothing by which to tell. */
static bool may_be_damaged_metadata(Text json, const json_error_t *error)
{
    bool is_cut = json_error_code(error) == json_error_premature_end_of_input;
    return text_contains(json, "\"num_warps\"") || text_contains(json, "\"num_stages\"") ||
           text_starts_with(json, "{\"hash\"") || text_starts_with(json, "version https://git-lfs") ||
           (is_cut && json.length < TOO_SHORT_TO_TELL) || memchr(json.data, '\0', json.length);
}

/* extract writes them there, since it keeps no IR. */
static const char *recorded_tiles(const json_t *root, Arena *arena)
{
    const char *tiles = json_string_value(json_object_get(root, "tiles"));
    return tiles && *tiles && !tiles[strspn(tiles, G_CSET_DIGITS "x,")] ? arena_string(arena, tiles) : NULL;
}

static void add_json(TritonFiles *files, Text json, Arena *arena)
{
    json_error_t error;
    json_t *root = json_loadb(json.data, json.length, JSON_DECODE_ANY, &error);
    if (!root) {
        files->fault = arena_format(arena, "line %d: %s", error.line, error.text);
        files->looks_like_tritons = may_be_damaged_metadata(json, &error);
    } else if (count_of(root, "shared") < 0 || count_of(root, "num_warps") <= 0) {
        files->fault = "it needs whole numbers for \"shared\" and \"num_warps\"";
        files->looks_like_tritons = json_object_get(root, "num_warps") &&
                                    (json_object_get(root, "shared") || json_object_get(root, "name"));
    } else {
        files->words = variant_of(root, arena);
        files->dynamic_shared_bytes = (uint64_t)count_of(root, "shared");
        files->tiles = files->tiles ? files->tiles : recorded_tiles(root, arena);
    }
    json_decref(root);
}

bool is_triton_ir(const char *source)
{
    return g_str_has_suffix(source, ".ttir") || g_str_has_suffix(source, ".ttgir");
}

void triton_add_file(TritonFiles *files, const char *source, Text content, Arena *arena)
{
    if (is_triton_ir(source)) {
        /* The .ttgir adds the shapes of buffers, so it serves only where there is no .ttir, as with Gluon. */
        if (!files->has_ir || g_str_has_suffix(source, ".ttir"))
            files->tiles = tiles_of(content, arena);
        files->has_ir = true;
    } else if (content.length >= TOO_LARGE_FOR_METADATA) {
        files->fault = "it has 64 KiB or more";
    } else if (!files->words) {
        g_auto(Blob) stored = blob_take(g_bytes_new_static(content.data, content.length));
        g_auto(Blob) json = ptx_text_decode(&stored);
        add_json(files, json.owner && json.bytes.length ? json.bytes : text_of(""), arena);
    }
}

void triton_apply(const TritonFiles *files, InputUnit *unit)
{
    if (files->words)
        unit->triton =
            (TritonLaunch){arena_format(&unit->arena, "%s%s%s", files->words, files->tiles ? TILES_WORD : "",
                                        files->tiles ? files->tiles : ""),
                           files->dynamic_shared_bytes};
    else if (files->fault && (files->looks_like_tritons || files->has_ir))
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR,
                 "Triton's .json beside this file is damaged (%s), so the launch is not known; compile the "
                 "kernel again",
                 files->fault);
}
