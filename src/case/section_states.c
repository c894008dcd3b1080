/* [initial], [exact] and [source]. */
#include "case/sections.h"

struct formula_draft all_zero(const struct scope *scope, const struct equations *equations)
{
    struct formula_draft draft = {.count = equations->variables};
    for (int v = 0; v < MAX_PRIMITIVES; v++)
        draft.terms[v] = expression_constant(scope->graph, 0);
    return draft;
}

ashlar_status read_state(struct reader reader, const struct equations *equations, struct formula_draft *draft,
                         struct formula *formula)
{
    TRY(read_draft(reader, equations->primitive_names, USES_POSITION | USES_TIME, draft));
    for (int v = 0; v < equations->variables; v++)
        if (equations_need_positive(equations, v) && !draft->origins[v])
            return BAD_INPUT(origin_of(reader, ""), "[%s] needs the key '%s'",
                             reader.section ? reader.section->name : reader.kind, equations->primitive_names[v]);
    return compile_draft(reader, draft, formula);
}

ashlar_status read_states(const struct ini *ini, const struct scope *scope, struct config *config)
{
    const struct equations *equations = config->equations;
    struct reader reader = reader_for(ini, scope, "initial");
    struct formula_draft initial = all_zero(scope, equations);
    initial.count = primitive_count(equations);
    TRY(config->options.initial ? read_draft(reader, equations->primitive_names, USES_POSITION | USES_TIME, &initial)
                                : read_state(reader, equations, &initial, &config->initial));

    struct formula_draft exact = initial;
    reader = reader_for(ini, scope, "exact");
    if (reader.section || !config->options.initial)
        TRY(read_state(reader, equations, &exact, &config->exact));

    reader = reader_for(ini, scope, "source");
    if (reader.section && reader.section->count > 0) {
        struct formula_draft source = all_zero(scope, equations);
        TRY(read_draft(reader, equations->conserved_names, USES_POSITION | USES_TIME | USES_STATE, &source));
        TRY(compile_draft(reader, &source, &config->source));
        for (int k = 0; k < equations->gases; k++)
            config->source_adds_mass |= source.origins[equations->density + k] != NULL;
    }
    return read_boundaries(ini, scope, initial, config);
}
