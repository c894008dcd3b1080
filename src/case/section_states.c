#include "case/sections.h"

#include "base/words.h"

#include <string.h>

static struct formula_draft all_zero(const struct scope *scope, const struct equations *equations)
{
    struct formula_draft draft = {.count = equations->variables};
    for (int v = 0; v < draft.count; v++)
        draft.terms[v] = expression_constant(scope->graph, 0);
    return draft;
}

/* Primitive variables, with `draft` for those that the section leaves out. */
static ashlar_status read_state(struct reader reader, const struct equations *equations, struct formula_draft *draft,
                                struct formula *formula)
{
    TRY(read_draft(reader, equations->primitive_names, USES_POSITION | USES_TIME, draft));
    for (int v = 0; v < equations->variables; v++)
        if (equations_need_positive(equations, v) && !draft->origins[v])
            return BAD_INPUT(origin_of(reader, ""), "[%s] needs the key '%s'",
                             reader.section ? reader.section->name : reader.kind, equations->primitive_names[v]);
    return compile_draft(reader, draft, formula);
}

/* A boundary that prescribes only some values gets a whole state with them, so that it goes the way of any other.
 * `keys` has the key for each primitive variable, or "". */
static ashlar_status read_partial_state(struct reader reader, const struct equations *equations,
                                        const char *const *keys, double pressure_factor, struct formula *formula)
{
    struct expressions *graph = reader.scope->graph;
    struct formula_draft draft = all_zero(reader.scope, equations);
    for (int v = 0; v < equations->variables; v++)
        if (equations_need_positive(equations, v))
            draft.terms[v] = expression_constant(graph, 1);
    TRY(read_draft(reader, keys, USES_POSITION | USES_TIME, &draft));
    int *pressure = &draft.terms[words_find(equations->primitive_names, "p")];
    *pressure = expression_apply(graph, OP_MULTIPLY, *pressure, expression_constant(graph, pressure_factor), -1);
    return compile_draft(reader, &draft, formula);
}

static ashlar_status read_boundary_values(struct reader reader, const struct config *config, struct formula_draft state,
                                          struct boundary_config *boundary)
{
    const struct equations *equations = config->equations;
    const bool sticks = boundary->type == BOUNDARY_NO_SLIP_WALL;
    if (boundary->type == BOUNDARY_STATE)
        return read_state(reader, equations, &state, &boundary->state);
    if (!sticks && !(boundary->type == BOUNDARY_OUTFLOW && has_key(reader, "p")))
        return ASHLAR_OK;

    const char *keys[MAX_VARIABLES] = {0};
    for (int v = 0; v < equations->variables; v++) {
        const char *name = equations->primitive_names[v];
        keys[v] = strcmp(name, "p") == 0 ? (sticks ? "temperature" : name) : sticks && name[0] == 'v' ? name : "";
    }
    boundary->isothermal = sticks && has_key(reader, "temperature");
    return read_partial_state(reader, equations, keys, sticks ? config->parameters.gas_constant[0] : 1,
                              &boundary->state);
}

static ashlar_status read_boundary(struct reader reader, const struct config *config, struct formula_draft state,
                                   struct boundary_config *boundary)
{
    const struct equations *equations = config->equations;
    boundary->name = reader.section->label;
    boundary->origin = origin_of(reader, "on");
    if (boundary->name[0]) {
        int count = 0;
        TRY(ALLOCATE(reader.ini->pool, boundary->on, 2));
        boundary->on[0] = boundary->name;
        TRY(read_list(reader, "on", &boundary->on, &count));
        TRY(read_formula(reader, "where", USES_POSITION, &boundary->where));
    }
    int type = 0;
    TRY(read_word(reader, "type", WORDS("state", "slip_wall", "outflow", "no_slip_wall"), &type));
    boundary->type = type;
    if (boundary->type == BOUNDARY_SLIP_WALL && !equations->has_walls)
        return BAD_INPUT(origin_of(reader, "type"), "the %s equations have no walls; use 'type = state'",
                         equations->name);
    if (boundary->type == BOUNDARY_NO_SLIP_WALL && !equations->viscous)
        return BAD_INPUT(origin_of(reader, "type"),
                         "the %s equations have no viscosity; use navier_stokes, or 'type = slip_wall'",
                         equations->name);
    return read_boundary_values(reader, config, state, boundary);
}

static ashlar_status read_boundaries(const struct ini *ini, const struct scope *scope, struct formula_draft initial,
                                     struct config *config)
{
    struct mesh_config *mesh = &config->mesh;
    TRY(ALLOCATE(ini->pool, mesh->boundaries, ini->count));
    for (int named = 1; named >= 0; named--)
        for (int i = 0; i < ini->count; i++) {
            const struct ini_section *section = &ini->sections[i];
            if (strcmp(section->kind, "boundary") == 0 && (section->label[0] != '\0') == named)
                TRY(read_boundary(reader_for(ini, scope, section->name), config, initial,
                                  &mesh->boundaries[mesh->boundary_count++]));
        }
    return ASHLAR_OK;
}

ashlar_status read_states(const struct ini *ini, const struct scope *scope, struct config *config)
{
    const struct equations *equations = config->equations;
    struct reader reader = reader_for(ini, scope, "initial");
    struct formula_draft initial = all_zero(scope, equations);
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
    }
    return read_boundaries(ini, scope, initial, config);
}
