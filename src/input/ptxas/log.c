/* Keeps the log's records by name and target. log_lines.c makes them from the text. */
#include "base/target.h"
#include "input/ptxas/log_reader.h"

void ptxas_log_free(PtxasLog *log)
{
    arena_free(&log->arena);
    *log = (PtxasLog){0};
}

bool logged_figures_agree(const LoggedFunction *a, const LoggedFunction *b)
{
    for (LoggedFigure at = 0; at < LOGGED_COUNT; at++)
        if (a->figures[at] != b->figures[at] && is_known(a->figures[at]) && is_known(b->figures[at]))
            return false;
    return true;
}

/* A device function is compiled afresh for each kernel that calls it, so its worst copy stands for it. */
static void merge(LoggedFunction *kept, const LoggedFunction *record)
{
    if (!kept->notes.count)
        kept->notes = record->notes;
    bool may_differ =
        !kept->is_entry && kept->target && !(kept->has_separate_callees && record->has_separate_callees);
    if (!may_differ && !logged_figures_agree(kept, record))
        kept->state = RECORD_CONFLICTING;
    /* A garbled copy spoils the rest: it may be the worst one, or another file's function of that name. */
    kept->state = MAX(kept->state, record->state);
    kept->has_separate_callees |= record->has_separate_callees;
    kept->has_unbounded_stack |= record->has_unbounded_stack;
    kept->has_doubtful_stack |= record->has_doubtful_stack;
    kept->callee_frame_bytes = fmax(kept->callee_frame_bytes, record->callee_frame_bytes);
    for (LoggedFigure at = 0; at < LOGGED_COUNT; at++)
        kept->figures[at] = fmax(kept->figures[at], record->figures[at]);
}

static void forget_unless_sound(LoggedFunction *record)
{
    for (LoggedFigure at = 0; record->state != RECORD_SOUND && at < LOGGED_COUNT; at++)
        record->figures[at] = record->callee_frame_bytes = record->parameter_bank_bytes = UNKNOWN;
}

void ptxas_log_add(PtxasLog *log, LoggedFunction *record)
{
    forget_unless_sound(record);
    uint32_t name = interner_add(&log->names, &log->arena, text_of(record->name));
    if (name == log->by_name.count)
        VECTOR_PUSH(&log->arena, log->by_name, (LoggedFunctions){0});
    VECTOR_EACH (kept, log->by_name.items[name]) {
        if ((*kept)->is_from_linker == record->is_from_linker &&
            g_strcmp0((*kept)->target, record->target) == 0) {
            merge(*kept, record);
            forget_unless_sound(*kept);
            return;
        }
    }
    VECTOR_PUSH(&log->arena, log->by_name.items[name], record);
    VECTOR_PUSH(&log->arena, log->records, record);
}

LoggedFunctions ptxas_log_named(const PtxasLog *log, Text name)
{
    uint32_t id = interner_find(&log->names, name);
    return id < log->by_name.count ? log->by_name.items[id] : (LoggedFunctions){0};
}

static int closeness(const char *logged, const char *target)
{
    if (!logged)
        return 1;
    return g_strcmp0(logged, target) == 0 ? 3 : target_number(logged) == target_number(target) ? 2 : 0;
}

const LoggedFunction *ptxas_log_find(const PtxasLog *log, const char *name, const char *target,
                                     bool from_linker)
{
    const LoggedFunction *best = NULL;
    LoggedFunctions records = ptxas_log_named(log, text_of(name));
    VECTOR_EACH (record, records)
        if ((*record)->is_from_linker == from_linker &&
            closeness((*record)->target, target) > (best ? closeness(best->target, target) : 0))
            best = *record;
    return best;
}
