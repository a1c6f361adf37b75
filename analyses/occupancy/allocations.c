/* What a function's own body takes of shared, local and tensor memory. calls_total() adds what its callees
   take. */
#include "analyses/lanes/model.h"
#include "analyses/reports.h"

static int compare_declarations(const void *left, const void *right)
{
    return COMPARE((*(const Variable *const *)left)->offset, (*(const Variable *const *)right)->offset);
}

/* How many variables a declaration such as name<N> makes. */
static double copies_of(const Variable *variable)
{
    return variable->range == NONE ? 1 : MAX(1, variable->range);
}

static double aligned_up(double size, const Variable *variable)
{
    return ceil(size / variable_alignment(variable)) * variable_alignment(variable);
}

static double static_bytes(Analysis *analysis, Space space)
{
    VECTOR(const Variable *) variables = {0};
    VECTOR_EACH (variable, analysis->function->variables)
        if (variable->declaration->space == space && variable->declaration->elements)
            VECTOR_PUSH(analysis->scratch, variables, variable->declaration);
    VECTOR_SORT(variables, compare_declarations);
    double bytes = 0;
    for (uint32_t at = 0; at < variables.count; at++) {
        const Variable *variable = variables.items[at];
        if (at > 0 && variable == variables.items[at - 1])
            continue;
        double size = variable->type ? (double)variable_size(variable) : UNKNOWN;
        bytes = aligned_up(bytes, variable) + (copies_of(variable) - 1) * aligned_up(size, variable) + size;
    }
    /* Past this a double no longer counts every byte. */
    return bytes < 0x1p53 ? bytes : UNKNOWN;
}

static void list_module_shared(Analysis *analysis)
{
    Interner listed = {0};
    VECTOR_EACH (named, analysis->function->variables) {
        const Variable *variable = named->declaration;
        if (named->where != DECLARED_IN_MODULE || variable->space != SPACE_SHARED || !variable->elements ||
            !interner_insert(&listed, analysis->scratch, variable->name))
            continue;
        VECTOR_PUSH(analysis->kept, analysis->result->module_shared,
                    (ModuleVariable){arena_text(analysis->kept, variable->name),
                                     copies_of(variable) * (double)variable_size(variable)});
    }
}

/* Positive for tcgen05.alloc, negative for a dealloc, and UNKNOWN where the count is a run-time value. */
static double columns_taken(Analysis *analysis, const Instruction *instruction)
{
    Opcode opcode = instruction->operation->opcode;
    if (opcode != OP_TCGEN05_ALLOC && opcode != OP_TCGEN05_DEALLOC)
        return 0;
    const Operand *operand = operands_at(instruction->operands, 1);
    if (!operand)
        return UNKNOWN;
    LaneValue count = warp_operand(model_warp(analysis), operand, 32);
    if (!lanes_are_constant(count))
        return opcode == OP_TCGEN05_ALLOC ? UNKNOWN : 0;
    return (opcode == OP_TCGEN05_ALLOC ? 1 : -1) * (double)lane_at(count, 0);
}

/* The most columns held at once, found in two ways that err upwards in different cases. Following each path
   overlooks that the warp which allocates under a condition also frees under it. Going through the code in
   order overlooks that two branches exclude each other. */
static double tensor_columns(Analysis *analysis)
{
    const Function *function = analysis->function;
    double *on_paths = ARENA_ZEROED(analysis->scratch, double, function->blocks.count);
    double in_order = 0, most_in_order = 0, most_on_paths = 0;
    for (uint32_t rank = 0; rank < function->search.reached; rank++) {
        BlockId id = function->search.in_rank_order[rank];
        VECTOR_EACH (from, lists_at(function->graph.predecessors, id))
            on_paths[id] = fmax(on_paths[id], on_paths[*from]);
        for (InstructionId at = function->blocks.items[id].begin; at < function->blocks.items[id].end; at++) {
            double taken = columns_taken(analysis, &function->instructions.items[at]);
            if (!is_known(taken))
                return UNKNOWN;
            on_paths[id] = fmax(0, on_paths[id] + taken);
            in_order = fmax(0, in_order + taken);
            most_on_paths = fmax(most_on_paths, on_paths[id]);
            most_in_order = fmax(most_in_order, in_order);
        }
    }
    return fmin(most_on_paths, most_in_order);
}

double static_shared_of_body(Analysis *analysis)
{
    return static_bytes(analysis, SPACE_SHARED);
}

void report_allocations(Analysis *analysis)
{
    set_metric(analysis, METRIC_SHARED_BYTES, static_bytes(analysis, SPACE_SHARED));
    set_metric(analysis, METRIC_LOCAL_BYTES, static_bytes(analysis, SPACE_LOCAL));
    VECTOR_EACH (variable, analysis->function->variables)
        if (variable->declaration->space == SPACE_SHARED && !variable->declaration->elements)
            analysis->result->uses_dynamic_shared = true;
    list_module_shared(analysis);
    set_metric(analysis, METRIC_TENSOR_MEMORY_COLUMNS,
               uses_opcode(analysis->function, OP_TCGEN05_ALLOC) ? tensor_columns(analysis) : 0);
}
