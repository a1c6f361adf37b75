/* Makes records from the lines of a log. A line is recognised by a phrase anywhere in it, and a figure by the
   words after it, so prefixes and new fields do no harm. Only some lines name their function. Each of the
   others goes to the function that is waiting for such a line. If parallel jobs leave several waiting, all of
   those are marked as garbled, and nothing is guessed. */
#include "input/ptxas/log_reader.h"

/* ptxas prints a function's lines together, so one that is still waiting after so many was cut short. */
enum {
    MOST_WAITING_LINES = 64
};

typedef enum {
    AWAITS_PROPERTIES,
    AWAITS_FRAME,
    AWAITS_USAGE,
} Awaited;

typedef struct {
    LoggedFunction *record;
    Awaited awaits;
    size_t line;
} Waiting;

typedef struct {
    PtxasLog *log;
    Arena *arena;
    size_t line;
    LoggedFunctions records;
    VECTOR(Waiting) waiting;
    GHashTable *noted;      /* by name: the records of functions whose notes came before their other lines */
    PtxasNotes early_notes; /* those that name no function, for the next file */
    PtxasNotes file_notes;
    LogJobs jobs;           /* never empty */
    bool marks_jobs;        /* the line that starts each job has not been filtered out */
    GHashTable *unbounded;  /* the names of the kernels whose stack a tool warned of */
    uint32_t first_suspect; /* the first record that may have taken a late line, or NONE */
} LogReader;

static double number_before(const char *line, const char *words)
{
    const char *end = strstr(line, words);
    const char *begin = end;
    while (begin && begin > line && g_ascii_isdigit(begin[-1]))
        begin--;
    return begin == end || end - begin > 15 ? UNKNOWN : (double)g_ascii_strtoull(begin, NULL, 10);
}

/* What follows the phrase, or NULL. */
static const char *after(const char *line, const char *phrase)
{
    const char *found = line ? strstr(line, phrase) : NULL;
    return found ? found + strlen(phrase) : NULL;
}

static const char *word_after(Arena *arena, const char *line, const char *phrase)
{
    const char *word = after(line, phrase);
    return word ? arena_text(arena, (Text){word, strcspn(word, "' \t),[")}) : NULL;
}

static LoggedFunction *new_record(LogReader *reader, const char *name)
{
    LoggedFunction *record = ARENA_ZEROED(reader->arena, LoggedFunction, 1);
    record->name = name;
    record->callee_frame_bytes = record->parameter_bank_bytes = UNKNOWN;
    for (LoggedFigure at = 0; at < LOGGED_COUNT; at++)
        record->figures[at] = UNKNOWN;
    VECTOR_PUSH(reader->arena, reader->records, record);
    return record;
}

static LoggedFunction *open_record(LogReader *reader, const char *name, Awaited awaits)
{
    LoggedFunction *record = g_hash_table_lookup(reader->noted, name);
    if (!g_hash_table_remove(reader->noted, name))
        record = new_record(reader, name);
    VECTOR_PUSH(reader->arena, reader->waiting, (Waiting){record, awaits, reader->line});
    VECTOR_PUSH(reader->arena, VECTOR_LAST(reader->jobs).records, record);
    return record;
}

static void close_record(LogReader *reader, Waiting *waiting)
{
    memmove(waiting, waiting + 1, (size_t)(&VECTOR_LAST(reader->waiting) - waiting) * sizeof *waiting);
    reader->waiting.count--;
}

/* The newest record that waits for such a line, or NULL. If several wait, the line may belong to any of them,
   so all are marked as garbled. They stay in the list only to absorb the lines that are yet to come. */
static Waiting *claim(LogReader *reader, Awaited kind, bool from_linker)
{
    Waiting *newest = NULL;
    VECTOR_EACH (waiting, reader->waiting) {
        if (waiting->awaits != kind || waiting->record->is_from_linker != from_linker)
            continue;
        if (newest)
            newest->record->state = waiting->record->state = RECORD_GARBLED;
        newest = waiting;
    }
    return newest;
}

/* No record was waiting for this line. So some record must have taken the late line of one that had timed
   out, and any record since that timeout may be the one. */
static void garble_suspects(LogReader *reader)
{
    for (uint32_t at = reader->first_suspect; at < reader->records.count; at++)
        reader->records.items[at]->state = RECORD_GARBLED;
    reader->first_suspect = NONE;
}

static void start_job(LogReader *reader)
{
    bool is_mixed = false;
    VECTOR_EACH (waiting, reader->waiting)
        is_mixed |= !waiting->record->is_from_linker;
    VECTOR_LAST(reader->jobs).is_mixed |= is_mixed;
    VECTOR_PUSH(reader->arena, reader->jobs, (LogJob){.is_mixed = is_mixed});
    reader->file_notes = reader->early_notes;
    reader->early_notes = (PtxasNotes){0};
}

static void read_entry(LogReader *reader, const char *line)
{
    const char *target = word_after(reader->arena, line, "' for '");
    const char *earlier = VECTOR_LAST(reader->jobs).target;
    if (!reader->marks_jobs && earlier && g_strcmp0(earlier, target) != 0)
        start_job(reader);
    LoggedFunction *record =
        open_record(reader, word_after(reader->arena, line, "entry function '"), AWAITS_PROPERTIES);
    LogJob *job = &VECTOR_LAST(reader->jobs);
    record->is_entry = true;
    record->target = target;
    record->has_separate_callees = !job->records.items[0]->is_entry;
    VECTOR_EACH (note, reader->file_notes)
        VECTOR_PUSH(reader->arena, record->notes, *note);
    if (!job->target)
        job->target = target;
}

static void read_properties(LogReader *reader, const char *name)
{
    Waiting *kernel = NULL;
    VECTOR_EACH (waiting, reader->waiting) {
        if (waiting->awaits != AWAITS_PROPERTIES || strcmp(waiting->record->name, name) != 0)
            continue;
        if (kernel)
            kernel->record->state = waiting->record->state = RECORD_GARBLED;
        kernel = waiting;
    }
    if (kernel)
        kernel->awaits = AWAITS_FRAME;
    else
        open_record(reader, name, AWAITS_FRAME);
}

/* If a kernel is among the claimants it takes the line, because its usage line may then follow at any
   time. */
static Waiting *claim_for_frame(LogReader *reader)
{
    Waiting *claimed = claim(reader, AWAITS_FRAME, false);
    VECTOR_EACH (waiting, reader->waiting)
        if (waiting->awaits == AWAITS_FRAME && waiting->record->is_entry)
            claimed = waiting;
    return claimed;
}

static void read_frame(LogReader *reader, const char *line)
{
    Waiting *waiting = claim_for_frame(reader);
    if (!waiting) {
        garble_suspects(reader);
        return;
    }
    double *figures = waiting->record->figures;
    figures[LOGGED_STACK] = figures[LOGGED_FRAME] = number_before(line, " bytes stack frame");
    figures[LOGGED_SPILL_STORES] = number_before(line, " bytes spill stores");
    figures[LOGGED_SPILL_LOADS] = number_before(line, " bytes spill loads");
    waiting->awaits = AWAITS_USAGE;
    if (!waiting->record->is_entry)
        close_record(reader, waiting);
}

/* From sm_90 the line leaves out the parameters' bank. The sum would then be too low, so it is unknown. */
static double constant_bytes(const char *line)
{
    double bytes = strstr(line, " bytes cmem[0]") ? 0 : UNKNOWN;
    for (const char *rest = line; after(rest, " bytes cmem["); rest = after(rest, " bytes cmem["))
        bytes += number_before(rest, " bytes cmem[");
    return bytes;
}

/* Some logs keep only the lines that name a kernel and the lines of its usage. */
static Waiting *claim_for_usage(LogReader *reader, bool from_linker)
{
    Waiting *waiting = claim(reader, AWAITS_USAGE, from_linker);
    if (!waiting)
        waiting = claim(reader, AWAITS_FRAME, from_linker);
    return waiting ? waiting : claim(reader, AWAITS_PROPERTIES, from_linker);
}

static void read_usage(LogReader *reader, const char *line, bool from_linker)
{
    Waiting *waiting = claim_for_usage(reader, from_linker);
    if (!waiting) {
        garble_suspects(reader);
        return;
    }
    double *figures = waiting->record->figures;
    double stack = number_before(line, from_linker ? " stack" : " bytes cumulative stack");
    figures[LOGGED_REGISTERS] = number_before(line, " registers");
    figures[LOGGED_STACK] = fmax(stack, figures[LOGGED_STACK]);
    figures[LOGGED_SHARED] = fmax(0, number_before(line, " bytes smem"));
    figures[LOGGED_BARRIERS] = number_before(line, " barriers");
    figures[LOGGED_CONSTANT] = constant_bytes(line);
    waiting->record->parameter_bank_bytes = number_before(line, " bytes cmem[0]");
    close_record(reader, waiting);
}

/* The line number is taken out of the message, because it counts from the start of the text that ptxas was
   given and not of the user's file. */
static PtxasNote note_of(Arena *arena, const char *code)
{
    g_autoptr(GString) message = g_string_new(after(code, ") "));
    PtxasNote note = {.code = arena_text(arena, (Text){code, strcspn(code, ")")})};
    const char *place = strstr(message->str, " in around line ");
    if (place) {
        char *end;
        note.line = (uint32_t)g_ascii_strtoull(place + strlen(" in around line "), &end, 10);
        g_string_erase(message, place - message->str, end - place);
    }
    static const char *const endings[] = {" in the function '", " in function '", " for the function '"};
    for (size_t at = 0; at < G_N_ELEMENTS(endings); at++)
        if ((place = strstr(message->str, endings[at])))
            g_string_truncate(message, (size_t)(place - message->str));
    note.message = arena_string(arena, g_strchomp(message->str));
    return note;
}

static LoggedFunction *record_for_note(LogReader *reader, const char *name)
{
    VECTOR_EACH (waiting, reader->waiting)
        if (!waiting->record->is_from_linker && strcmp(waiting->record->name, name) == 0)
            return waiting->record;
    if (!g_hash_table_contains(reader->noted, name))
        g_hash_table_insert(reader->noted, (char *)name, new_record(reader, name));
    return g_hash_table_lookup(reader->noted, name);
}

static void read_note(LogReader *reader, const char *code)
{
    const char *name = word_after(reader->arena, code, "function '");
    PtxasNotes *notes = name ? &record_for_note(reader, name)->notes : &reader->early_notes;
    PtxasNote note = note_of(reader->arena, code);
    if (name || !notes->count || strcmp(VECTOR_LAST(*notes).code, note.code) != 0)
        VECTOR_PUSH(reader->arena, *notes, note);
}

/* ptxas prints a compile time for a device function only if the function has code of its own. */
static void read_time(LogReader *reader)
{
    LogJob *job = &VECTOR_LAST(reader->jobs);
    job->is_separate |= job->records.count && !VECTOR_LAST(job->records)->is_entry;
}

static void read_ptxas_line(LogReader *reader, const char *line)
{
    if (strstr(line, "(C75"))
        read_note(reader, strstr(line, "(C75") + 1);
    else if (strstr(line, "Compiling entry function '"))
        read_entry(reader, line);
    else if (strstr(line, "Function properties for "))
        read_properties(reader, word_after(reader->arena, line, "Function properties for "));
    else if (strstr(line, ": Used ") && strstr(line, " registers"))
        read_usage(reader, line, false);
    else if (strstr(line, " bytes gmem"))
        start_job(reader);
    else if (strstr(line, "Compile time = "))
        read_time(reader);
}

static void read_nvlink_line(LogReader *reader, const char *line)
{
    const char *name = word_after(reader->arena, line, "Function properties for '");
    if (name) {
        LoggedFunction *record = new_record(reader, name);
        record->is_entry = record->is_from_linker = true;
        record->target = word_after(reader->arena, line, "(target: ");
        VECTOR_PUSH(reader->arena, reader->waiting, (Waiting){record, AWAITS_USAGE, reader->line});
    } else if (strstr(line, ": used ") && strstr(line, " registers")) {
        read_usage(reader, line, true);
    }
}

static void read_line(LogReader *reader, const char *line)
{
    reader->line++;
    while (reader->waiting.count && reader->waiting.items[0].line + MOST_WAITING_LINES < reader->line) {
        close_record(reader, reader->waiting.items);
        reader->first_suspect = MIN(reader->first_suspect, reader->records.count);
    }
    if (strstr(line, " bytes stack frame"))
        read_frame(reader, line);
    else if (strstr(line, "Stack size for entry function '"))
        g_hash_table_add(reader->unbounded, (char *)word_after(reader->arena, line, "entry function '"));
    else if (strstr(line, "nvlink info"))
        read_nvlink_line(reader, line);
    else if (strstr(line, "ptxas"))
        read_ptxas_line(reader, line);
    else if (strstr(line, "Cuda compilation tools, release ") && strstr(line, ", V"))
        reader->log->version = word_after(reader->arena, line, ", V");
    else if (strstr(line, "CUDA compiler identification is NVIDIA "))
        reader->log->version = word_after(reader->arena, line, " is NVIDIA ");
}

/* Copies the next line without its colour codes, and returns where it ends. A log that was pasted from a web
   page may have no-break spaces. */
static size_t take_line(GString *line, Text text, size_t at)
{
    g_string_truncate(line, 0);
    for (; at < text.length && text.data[at] != '\n' && text.data[at] != '\r'; at++) {
        if (text_starts_with(text_from(text, at), "\033[")) {
            for (at += 2; at < text.length && text.data[at] >= ' ' && text.data[at] < '@';)
                at++;
        } else if (text_starts_with(text_from(text, at), "\u00A0")) {
            g_string_append_c(line, ' ');
            at++;
        } else if (text.data[at]) {
            g_string_append_c(line, text.data[at]);
        }
    }
    return at;
}

size_t ptxas_log_read(PtxasLog *log, Text text)
{
    g_autoptr(GHashTable) noted = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GHashTable) unbounded = g_hash_table_new(g_str_hash, g_str_equal);
    LogReader reader = {log,
                        &log->arena,
                        .noted = noted,
                        .marks_jobs = text_contains(text, " bytes gmem"),
                        .unbounded = unbounded,
                        .first_suspect = NONE};
    VECTOR_PUSH(reader.arena, reader.jobs, (LogJob){0});
    for (size_t at = 0; at < text.length; at++) {
        at = take_line(line, text, at);
        if (line->len)
            read_line(&reader, line->str);
    }
    log_jobs_resolve(reader.jobs);
    VECTOR_EACH (record, reader.records) {
        (*record)->has_unbounded_stack |= g_hash_table_contains(unbounded, (*record)->name);
        ptxas_log_add(log, *record);
    }
    return reader.records.count;
}
