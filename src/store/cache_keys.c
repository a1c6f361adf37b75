#include "store/cache_keys.h"

#include "input/gpus.h"

enum {
    SAMPLED_BYTES = 4096
};

static void add_log(Digest *digest, const PtxasLog *log)
{
    digest_add_string(digest, log->version);
    VECTOR_EACH (each, log->records) {
        const LoggedFunction *record = *each;
        digest_add_string(digest, record->name);
        digest_add_string(digest, record->target);
        const bool flags[] = {record->is_entry, record->is_from_linker, record->has_separate_callees,
                              record->has_unbounded_stack, record->has_doubtful_stack};
        digest_add(digest, (Text){(const char *)flags, sizeof flags});
        digest_add_number(digest, record->state);
        digest_add(digest, BYTES_OF(record->callee_frame_bytes));
        digest_add(digest, BYTES_OF(record->parameter_bank_bytes));
        digest_add(digest, (Text){(const char *)record->figures, sizeof record->figures});
        VECTOR_EACH (note, record->notes) {
            digest_add_string(digest, note->message);
            digest_add_number(digest, note->line);
        }
    }
}

Digest options_digest(const PipelineOptions *options)
{
    Digest digest = {0};
    if (options->kernel || wants_preprocessor(&options->input.preprocessor) ||
        (options->ptxas && !options->ptxas->cache) || (options->nvdisasm && !options->nvdisasm->cache))
        return digest;
    g_auto(Arena) scratch = {0};
    digest_add_string(&digest, launch_to_text(&scratch, &options->launch));
    digest_add(&digest, digest_text(&options->launches.digest));
    if (options->trace)
        digest_add(&digest, digest_text(&options->trace->digest));
    digest_add_number(&digest, options->measured_only);
    digest_add_string(&digest, options->target);
    digest_add_strings(&digest, options->arches);
    digest_add_string(&digest, options->ptxas ? options->ptxas->identity : NULL);
    digest_add_strings(&digest, options->ptxas ? options->ptxas->options : NULL);
    if (options->nvdisasm)
        digest_add_string(&digest, options->nvdisasm->identity);
    if (options->parts & PART_VERIFICATION)
        digest_add_string(&digest, arena_format(&scratch, "verify %u", options->million_steps));
    else if (options->million_steps)
        digest_add_number(&digest, options->million_steps);
    if (options->gpu)
        digest_add_string(&digest, gpu_to_text(options->gpu, &scratch));
    digest_add(&digest, BYTES_OF(options->trips));
    if (options->log)
        add_log(&digest, options->log);
    return digest;
}

static void add_payload(Digest *digest, const Payload *payload)
{
    digest_add_number(digest, payload->packing);
    digest_add_number(digest, payload->size);
    if (payload->stored.owner)
        digest_add(digest, payload->stored.bytes);
}

Digest unit_content_digest(const InputUnit *unit)
{
    Digest content = {0};
    add_payload(&content, &unit->ptx);
    add_payload(&content, &unit->cubin);
    /* PTX names its own target, so the digest is the same whether or not a fatbin repeats that. */
    digest_add_string(&content, input_unit_has_cubin(unit) ? unit->target : NULL);
    digest_add_string(&content, unit->ptxas_options);
    digest_add_string(&content, unit->triton.variant);
    if (unit->compilation)
        digest_add_string(&content, unit->target);
    if (unit->compilation && unit->compilation->ptxas) {
        digest_add_string(&content, unit->compilation->ptxas->identity);
        digest_add_strings(&content, unit->compilation->ptxas->options);
    }
    if (unit->triton.cluster.x)
        digest_add(&content, BYTES_OF(unit->triton.cluster));
    if (unit->triton.variant) {
        digest_add_string(&content, unit->triton.names.parameters);
        digest_add_string(&content, unit->triton.names.tile);
    }
    return content;
}

Digest analysis_key(Digest options, Digest content, const InputUnit *unit)
{
    Digest key = options;
    digest_add(&key, digest_text(&content));
    digest_add_number(&key, unit->is_outside_usual_section);
    digest_add_number(&key, unit->cubin_source != NULL);
    VECTOR_EACH (diagnostic, unit->diagnostics)
        digest_add_string(&key, diagnostic->message);
    return key;
}

static void add_ends(Digest *sample, const Payload *payload)
{
    Text bytes = payload->stored.bytes;
    size_t end = MIN(bytes.length, SAMPLED_BYTES);
    digest_add_number(sample, bytes.length);
    if (!end)
        return;
    digest_add(sample, text_slice(bytes, 0, end));
    digest_add(sample, text_slice(bytes, bytes.length - end, bytes.length));
}

Digest unit_sample_digest(const InputUnit *unit)
{
    Digest sample = {0};
    add_ends(&sample, &unit->ptx);
    add_ends(&sample, &unit->cubin);
    return sample;
}
