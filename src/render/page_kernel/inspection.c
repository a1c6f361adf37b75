/* The function's text, registers and accesses, for the Kernel view. */
#include "render/page_kernel/parts.h"

/* The text as it is written out, measured as JavaScript measures strings. */
typedef struct {
    Text original;
    GString *valid;
    size_t bytes_done, units;
} Transcript;

/* Copies the text up to a byte offset, and gives the same place in UTF-16 units. */
static json_t *transcribe_to(Transcript *transcript, size_t end)
{
    Text piece = text_slice(transcript->original, transcript->bytes_done, end);
    g_autofree char *valid = g_utf8_make_valid(piece.data, (gssize)piece.length);
    glong units = 0;
    g_free(g_utf8_to_utf16(valid, -1, NULL, &units, NULL));
    g_string_append(transcript->valid, valid);
    transcript->bytes_done = end;
    transcript->units += (size_t)units;
    return json_integer((json_int_t)transcript->units);
}

json_t *json_of_text(const Inspection *inspection)
{
    g_autoptr(GString) valid = g_string_sized_new(inspection->text.length);
    Transcript transcript = {inspection->text, .valid = valid};
    json_t *begins = json_array();
    json_t *ends = json_array();
    VECTOR_EACH (range, inspection->ranges) {
        json_array_append_new(begins, transcribe_to(&transcript, range->begin));
        json_array_append_new(ends, transcribe_to(&transcript, range->end));
    }
    json_decref(transcribe_to(&transcript, inspection->text.length));
    return json_pack("{so so so}", "text", json_stringn_nocheck(valid->str, valid->len), "begins", begins,
                     "ends", ends);
}

static json_t *json_of_range(const InspectedRegister *reg)
{
    if (reg->is_range_left_out)
        return json_null();
    json_t *list = json_array();
    VECTOR_EACH (stretch, reg->live)
        json_array_append_new(list, json_pack("[II]", (json_int_t)stretch->first, (json_int_t)stretch->last));
    return list;
}

json_t *json_of_registers(const Inspection *inspection)
{
    json_t *list = json_array();
    VECTOR_EACH (reg, inspection->registers)
        json_array_append_new(
            list, json_pack("[o o I o o o]", json_of_string(reg->name), json_of_string(reg->type),
                            (json_int_t)reg->width, json_of_ids(reg->writes.items, reg->writes.count),
                            json_of_ids(reg->reads.items, reg->reads.count), json_of_range(reg)));
    return list;
}

json_t *json_of_accesses(const FunctionResult *function)
{
    json_t *list = json_array();
    for (uint32_t at = 0; at < function->accesses.count; at++) {
        const AccessSite *site = &function->accesses.items[at];
        const InspectedAccess *lanes = &function->inspection->accesses.items[at];
        json_array_append_new(
            list, json_pack("{sI ss ss so so so so sb sb sb so so}", "at", (json_int_t)site->instruction,
                            "kind", access_kind_name(site->kind), "space", space_name(site->resolved_space),
                            "bytes", json_of_nonzero(site->bytes), "sectors", json_of_nonzero(site->sectors),
                            "needed", json_of_nonzero(site->needed_sectors), "ways",
                            json_of_nonzero(site->conflict_ways), "uncoalesced", site->is_uncoalesced,
                            "conflicting", site->is_conflicting, "guessed", site->rests_on_guessed_shape,
                            "global", json_of_id(lanes->global), "shared", json_of_id(lanes->shared)));
    }
    return list;
}

static json_t *json_of_pattern(const LanePattern *pattern)
{
    json_t *offsets = json_array();
    json_t *rows = json_array();
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        json_array_append_new(offsets, pattern->lanes >> lane & 1 ? json_integer(pattern->offsets[lane])
                                                                  : json_null());
        json_array_append_new(rows, json_integer(pattern->rows[lane]));
    }
    return json_pack("{so so sI sI sI sI sb}", "offsets", offsets, "rows", rows, "active",
                     (json_int_t)pattern->active, "bytes", (json_int_t)pattern->bytes, "swizzles",
                     (json_int_t)pattern->swizzles, "phase", (json_int_t)pattern->phase_lanes, "merged",
                     pattern->is_merged);
}

json_t *json_of_patterns(const Inspection *inspection)
{
    json_t *list = json_array();
    VECTOR_EACH (pattern, inspection->patterns)
        json_array_append_new(list, json_of_pattern(pattern));
    return list;
}
