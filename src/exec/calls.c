/* Calls and returns. A call's .param variables live in the thread's local memory, and are copied across. */
#include "exec/checks/checks.h"
#include "exec/count/counter.h"

enum {
    MOST_CALL_DEPTH = 200
};

static Storage *storage_of(Machine *machine, const RunningWarp *warp, const Routine *routine,
                           uint32_t recursion)
{
    uint32_t *id = id_map_at(&machine->storage_ids, &machine->arena,
                             mix(warp->first_thread, (uint64_t)routine->index << 32 | recursion));
    if (*id == NONE) {
        Storage *storage = ARENA_ZEROED(&machine->arena, Storage, 1);
        storage->values = ARENA_ZEROED(&machine->arena, WarpValue, routine->slot_count);
        storage->loops = ARENA_ZEROED(&machine->arena, LoopState, routine->function->loops.all.count);
        set_uniform(&storage->values[UNDEFINED_VALUE], (Scalar){0, unknown_named(0, 0)}, UINT64_MAX);
        machine->steps += routine->slot_count / 16;
        *id = machine->storages.count;
        VECTOR_PUSH(&machine->arena, machine->storages, storage);
    }
    return machine->storages.items[*id];
}

static CallFrame *add_frame(Machine *machine, const RunningWarp *warp, CallFrame frame)
{
    frame.slice = slice_of(machine->program, frame.routine, machine->plan.slice);
    frame.storage = storage_of(machine, warp, frame.routine, frame.recursion);
    frame.id = machine->frames.count;
    VECTOR_PUSH(&machine->arena, machine->frames, arena_copy(&machine->arena, &frame, sizeof frame));
    return VECTOR_LAST(machine->frames);
}

/* The values of a routine's .reg parameters come straight after the undefined value. */
static bool is_register_parameter(const Function *function, ValueId value)
{
    return value < function->values.count && function->values.items[value].instruction == NONE &&
           function->values.items[value].first_input == NONE;
}

CallFrame *enter_kernel(Machine *machine, RunningWarp *warp)
{
    CallFrame *frame = add_frame(machine, warp, (CallFrame){.routine = machine->program->routines.items[0]});
    for (ValueId value = UNDEFINED_VALUE + 1; is_register_parameter(frame->routine->function, value); value++)
        set_uniform(&frame->storage->values[value], (Scalar){0, unknown_named(value, 0)}, UINT64_MAX);
    return frame;
}

/* NULL if the calls are nested too deeply. */
static CallFrame *frame_of_call(Step *step, Routine *callee)
{
    Machine *machine = step->machine;
    CallFrame *caller = step->path->frame;
    uint64_t key = mix((uint64_t)caller->id << 32 | step->site, callee->index);
    uint32_t id = id_map_find(&machine->frame_ids, key), recursion = 0;
    if (id != NONE)
        return machine->frames.items[id];
    for (const CallFrame *frame = caller; frame; frame = frame->caller)
        recursion += frame->routine == callee;
    if (recursion > MOST_RECURSION || caller->depth >= MOST_CALL_DEPTH)
        return NULL;
    *id_map_at(&machine->frame_ids, &machine->arena, key) = machine->frames.count;
    return add_frame(machine, step->warp,
                     (CallFrame){callee, .caller = caller, .call = step->site - caller->routine->first_site,
                                 .call_index = step->path->next, .depth = caller->depth + 1,
                                 .recursion = recursion});
}

static Location private_location(const Step *step, const CallFrame *frame, uint32_t object, unsigned lane)
{
    uint64_t address =
        step->machine->program->objects.items[object].base + ((uint64_t)frame->recursion << OFFSET_BITS);
    return (Location){SPACE_LOCAL, thread_of(step, lane), {address, 0}, object};
}

/* `from` is NO_OBJECT to leave the target with nothing in it. */
static void copy_variable(Step *step, const CallFrame *to_frame, uint32_t to, const CallFrame *from_frame,
                          uint32_t from)
{
    MachineMemory *memory = &step->machine->memory;
    uint64_t size = to == NO_OBJECT ? 0 : MIN(step->machine->program->objects.items[to].size, UINT16_MAX);
    for (uint64_t offset = 0; offset < size; offset += LINE_BYTES, step->machine->steps += 8)
        EACH_LANE_OF (lane, step->lanes) {
            Location source = private_location(step, from_frame, from, lane);
            Location target = private_location(step, to_frame, to, lane);
            source.address.number += offset;
            target.address.number += offset;
            const Line *line = from == NO_OBJECT ? NULL : line_at(memory, &source, false);
            copy_line(memory, line_at(memory, &target, true), line);
        }
}

/* The arguments are the list after the callee, and the results the list before it. */
static Operands list_of_call(const Instruction *call, bool wants_results)
{
    const Operand *callee = instruction_callee(call);
    OPERAND_EACH (operand, call->operands)
        if (operand->kind == OPERAND_LIST && (operand < callee) == wants_results)
            return operand_children(operand);
    return (Operands){0};
}

static const Variable *formal_of(const Function *callee, uint32_t index, bool is_result)
{
    const FunctionHeader *header = callee->header;
    if (index >= (is_result ? header->result_count : header->parameter_count))
        return NULL;
    return &callee->module->variables
                .items[header->first_variable + (is_result ? 0 : header->result_count) + index];
}

static uint32_t object_of_formal(const KernelCode *program, const Variable *formal)
{
    uint32_t id = formal ? id_map_find(&program->object_ids, (uintptr_t)formal) : NONE;
    return id == NONE ? NO_OBJECT : id;
}

static uint32_t object_of_actual(const CallFrame *frame, const Operand *actual)
{
    return actual->kind == OPERAND_VARIABLE ? frame->routine->objects[actual->id] : NO_OBJECT;
}

static void pass_value(Step *step, const CallFrame *frame, uint32_t object, const Operand *actual, Type type)
{
    const WarpValue *value = read_operand(step, actual, type, &step->machine->operands[0]);
    EACH_LANE_OF (lane, object == NO_OBJECT ? 0 : step->lanes) {
        Location location = private_location(step, frame, object, lane);
        Datum datum = datum_in(value, lane);
        write_line(&step->machine->memory, line_at(&step->machine->memory, &location, true),
                   bytes_in_line(0, CLAMP(type_bits(type) / 8, 1, 8)), &datum, ALWAYS);
    }
}

static void pass_arguments(Step *step, const CallFrame *frame)
{
    const Function *callee = frame->routine->function;
    uint32_t index = 0;
    ValueId next_register = UNDEFINED_VALUE + 1;
    OPERAND_EACH (actual, list_of_call(step->instruction, false)) {
        const Variable *formal = formal_of(callee, index++, false);
        uint32_t object = object_of_formal(step->machine->program, formal);
        if (formal && formal->space == SPACE_REGISTER) {
            for (uint32_t element = 0;
                 element < formal->vector && is_register_parameter(callee, next_register); element++)
                copy_lanes(&step->machine->arena, &frame->storage->values[next_register++],
                           read_element(step, actual, element, formal->type, &step->machine->operands[0]),
                           step->lanes, step->warp->live);
        } else if (actual->kind == OPERAND_VARIABLE) {
            copy_variable(step, frame, object, frame->caller, object_of_actual(frame->caller, actual));
        } else if (formal) {
            pass_value(step, frame, object, actual, formal->type);
        }
    }
}

static void forget_results(Step *step)
{
    const CallFrame *frame = step->path->frame;
    write_fresh_values(step, DEFINED_AS_OPAQUE);
    OPERAND_EACH (actual, list_of_call(step->instruction, true))
        copy_variable(step, frame, object_of_actual(frame, actual), frame, NO_OBJECT);
}

static bool is_harmless(Text name)
{
    return text_any(name, text_is, STRINGS("vprintf", "malloc", "free", "__assertfail")) ||
           text_starts_with(name, "__nv_");
}

static void call_missing_function(Step *step, Text name)
{
    if (is_failed_assertion(step->path->frame->routine->function, step->instruction) &&
        !step->path->is_forked)
        fail_at(step, "a thread fails an assertion");
    else if (step->machine->plan.checks && !is_harmless(name))
        add_doubt(step->machine, step->site, ALWAYS,
                  "the function %.*s has no body here; link its PTX into this module", TEXT_ARGS(name));
    forget_results(step);
}

/* Narrows the step to the lanes that call one function, and returns that. NULL if the machine cannot tell. */
static Routine *find_indirect_callee(Step *step, const Operand *pointer)
{
    const WarpValue *value = read_operand(step, pointer, TYPE_U64, &step->machine->operands[0]);
    Scalar target = scalar_in(value, first_lane(step->lanes));
    LaneMask others = 0;
    EACH_LANE_OF (lane, step->lanes)
        others |= scalars_equal(scalar_in(value, lane), target, 64) ? 0 : lane_bit(lane);
    split_off(step, others);
    uint64_t function = target.number / FUNCTION_ADDRESS_STEP - 1;
    return target.unknown || function >= NONE
               ? NULL
               : routine_of_function(step->machine->program, (uint32_t)function);
}

StepResult run_call(Step *step)
{
    const Operand *named = instruction_callee(step->instruction);
    bool is_indirect =
        !named || named->kind < OPERAND_NAME || named->kind == OPERAND_REGISTER || named->nested;
    Routine *callee = is_indirect ? find_indirect_callee(step, named)
                      : named->kind == OPERAND_FUNCTION
                          ? routine_of_function(step->machine->program, named->id)
                          : NULL;
    if (!callee && !is_indirect) {
        call_missing_function(step, operand_name(step->path->frame->routine->function, named));
        return STEP_DONE;
    }
    if (step->machine->plan.counter && (!callee || ends_recursion(step, callee))) {
        if (!callee)
            note_guess(step, GUESSED_TARGET);
        forget_results(step);
        return STEP_DONE;
    }
    CallFrame *frame = callee ? frame_of_call(step, callee) : NULL;
    if (!frame) {
        stop_at(step, ALWAYS,
                callee ? "the calls are nested too deeply" : "the target of a call is not known");
        return STEP_DONE;
    }
    pass_arguments(step, frame);
    suspend(step, step->lanes, PATH_READY, 0);
    step->path->frame = frame;
    step->path->block = ENTRY_BLOCK;
    step->path->next = 0;
    return STEP_SUSPENDED;
}

/* A ret's inputs end with the .reg results, which were put in the last slots as the lanes left. */
static void pass_results(Step *step, const CallFrame *frame)
{
    const Function *callee = frame->routine->function;
    uint32_t index = 0, next_register = 0;
    write_fresh_values(step, DEFINED_AS_OPAQUE);
    OPERAND_EACH (actual, list_of_call(step->instruction, true)) {
        const Variable *formal = formal_of(callee, index++, true);
        for (uint32_t element = 0; formal && formal->space == SPACE_REGISTER && element < formal->vector;
             element++)
            if (next_register < frame->routine->result_count)
                write_value(step, written_element(step, actual, element),
                            &frame->storage->values[frame->routine->first_result_slot + next_register++]);
        copy_variable(step, frame->caller, object_of_actual(frame->caller, actual), frame,
                      object_of_formal(step->machine->program, formal));
    }
}

void keep_results(Step *step, LaneMask lanes)
{
    const CallFrame *frame = step->path->frame;
    const Routine *routine = frame->routine;
    const Slot *slots = routine->slots + step->instruction->first_input + step->instruction->input_count;
    LaneMask returned = 0;
    VECTOR_EACH (path, step->warp->paths)
        returned |=
            (*path)->frame == frame && (*path)->block == exit_block(routine->function) ? (*path)->lanes : 0;
    for (uint32_t at = 0;
         at < routine->result_count && routine->result_count <= step->instruction->input_count; at++) {
        WarpValue *result = &frame->storage->values[routine->first_result_slot + at];
        const WarpValue *value = &frame->storage->values[*(slots - routine->result_count + at)];
        copy_lanes(&step->machine->arena, result, value, lanes & ~returned, step->warp->live);
        if (step->conditions)
            merge_lanes(&step->machine->unknowns, result, value, lanes & returned, step->conditions, 64);
    }
}

void return_from_call(Machine *machine, RunningWarp *warp, Path *path)
{
    const CallFrame *frame = path->frame;
    if (!frame->caller) {
        LaneMask lanes = path->lanes;
        remove_path(machine, warp, path);
        VECTOR_EACH (other, warp->paths)
            lanes &= ~(*other)->lanes;
        retire_lanes(machine, warp, lanes);
        return;
    }
    path->frame = frame->caller;
    path->block = calling_block(frame);
    path->next = frame->call_index;
    Step step = step_of_path(machine, warp, path);
    pass_results(&step, frame);
    path->next++;
}
