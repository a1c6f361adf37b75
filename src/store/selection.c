#include "store/readings.h"

#include "results/names.h"

Selection selection_of(const PipelineOptions *options, Arena *arena)
{
    g_autofree char *arches = options->arches ? g_strjoinv(" ", (char **)options->arches) : NULL;
    bool may_change_figures = options->ptxas || options->log || launch_is_given(&options->launch) ||
                              options->launches.find || options->trace;
    return (Selection){options->kernel, options->target, options->source, arena_string(arena, arches),
                       (options->input.all_sections ? SELECT_ALL_SECTIONS : 0) |
                           (options->measured_only ? SELECT_MEASURED_ONLY : 0) |
                           (options->measured_only && !may_change_figures ? SELECT_NO_NEW_FIGURES : 0)};
}

Digest selection_digest(const Selection *selection)
{
    Digest digest = {0};
    digest_add_string(&digest, selection->kernel);
    digest_add_string(&digest, selection->target);
    digest_add_string(&digest, selection->source);
    digest_add_number(&digest, selection->switches);
    if (selection->arches)
        digest_add_string(&digest, selection->arches);
    return digest;
}

bool selection_is_filtered(const Selection *selection)
{
    return selection->kernel || selection->target || selection->source || selection->arches ||
           selection->switches & SELECT_MEASURED_ONLY;
}

/* --measured-only skips a module that has lost its cubin, so it cannot tell that any module has gone. */
bool selection_takes_module(const Selection *selection, const char *source, const char *target)
{
    g_auto(GStrv) arches = selection->arches ? g_strsplit(selection->arches, " ", 0) : NULL;
    return !(selection->switches & SELECT_MEASURED_ONLY) && input_source_matches(selection->source, source) &&
           input_target_matches(selection->target, target) &&
           (!arches || (target && g_strv_contains((const char *const *)arches, target)));
}

bool selection_takes_function(const Selection *selection, const char *name, const char *demangled)
{
    if (selection->switches & SELECT_EXACT_KERNEL)
        return g_strcmp0(selection->kernel, name) == 0;
    return !selection->kernel || name_matches(selection->kernel, name, demangled);
}
