#include "store/cache_keys.h"

#include "input/input.h"

enum {
    SKETCHED_BYTES = 4096
};

static void add_log(Digest *recipe, const PtxasLog *log)
{
    digest_add_string(recipe, log->version);
    VECTOR_EACH (each, log->records) {
        const LoggedFunction *record = *each;
        digest_add_string(recipe, record->name);
        digest_add_string(recipe, record->target);
        const bool flags[] = {record->is_entry, record->is_from_linker, record->has_separate_callees,
                              record->has_unbounded_stack, record->has_doubtful_stack};
        digest_add(recipe, (Text){(const char *)flags, sizeof flags});
        digest_add_number(recipe, record->state);
        digest_add(recipe, BYTES_OF(record->callee_frame_bytes));
        digest_add(recipe, BYTES_OF(record->parameter_bank_bytes));
        digest_add(recipe, (Text){(const char *)record->figures, sizeof record->figures});
        VECTOR_EACH (note, record->notes) {
            digest_add_string(recipe, note->message);
            digest_add_number(recipe, note->line);
        }
    }
}

Digest recipe_of(const PipelineOptions *options)
{
    Digest recipe = {0};
    if (options->kernel || wants_preprocessor(&options->input.preprocessor) ||
        (options->ptxas && !options->ptxas->cache))
        return recipe;
    g_autofree char *launch =
        g_strdup_printf("%u %u %u %.0f %d", options->block.x, options->block.y, options->block.z,
                        options->dynamic_shared ? *options->dynamic_shared : -1, options->measured_only);
    digest_add_string(&recipe, launch);
    digest_add_string(&recipe, options->target);
    digest_add_strings(&recipe, options->arches);
    digest_add_string(&recipe, options->ptxas ? options->ptxas->identity : NULL);
    digest_add_strings(&recipe, options->ptxas ? options->ptxas->options : NULL);
    if (options->log)
        add_log(&recipe, options->log);
    return recipe;
}

Selection recipe_selection(const PipelineOptions *options, Arena *arena)
{
    g_autofree char *arches = options->arches ? g_strjoinv(" ", (char **)options->arches) : NULL;
    bool may_change_figures = options->ptxas || options->log || options->block.x || options->dynamic_shared;
    return (Selection){options->kernel, options->target, options->source, arena_string(arena, arches),
                       (options->input.all_sections ? SELECT_ALL_SECTIONS : 0) |
                           (options->measured_only ? SELECT_MEASURED_ONLY : 0) |
                           (options->measured_only && !may_change_figures ? SELECT_NO_NEW_FIGURES : 0)};
}

static void add_faults(Digest *digest, const InputUnit *unit)
{
    VECTOR_EACH (diagnostic, unit->diagnostics)
        digest_add_string(digest, diagnostic->message);
}

static void add_payload(Digest *key, const Payload *payload)
{
    digest_add_number(key, payload->packing);
    digest_add_number(key, payload->size);
    if (payload->stored.owner)
        digest_add(key, payload->stored.bytes);
}

Digest recipe_content(const InputUnit *unit)
{
    Digest content = {0};
    add_payload(&content, &unit->ptx);
    add_payload(&content, &unit->cubin);
    /* For PTX alone the target is the text's own, whether or not a fatbin repeats it. */
    digest_add_string(&content, input_unit_has_cubin(unit) ? unit->target : NULL);
    digest_add_string(&content, unit->ptxas_options);
    digest_add_string(&content, unit->triton.variant);
    return content;
}

Digest recipe_key(Digest recipe, Digest content, const InputUnit *unit)
{
    Digest key = recipe;
    digest_add(&key, digest_text(&content));
    digest_add_number(&key, unit->is_outside_usual_section);
    digest_add_number(&key, unit->cubin_source != NULL);
    add_faults(&key, unit);
    return key;
}

static void add_ends(Digest *sketch, const Payload *payload)
{
    Text bytes = payload->stored.bytes;
    size_t end = MIN(bytes.length, SKETCHED_BYTES);
    digest_add_number(sketch, bytes.length);
    if (!end)
        return;
    digest_add(sketch, text_slice(bytes, 0, end));
    digest_add(sketch, text_slice(bytes, bytes.length - end, bytes.length));
}

Digest recipe_sketch(const InputUnit *unit)
{
    Digest sketch = {0};
    add_ends(&sketch, &unit->ptx);
    add_ends(&sketch, &unit->cubin);
    return sketch;
}
