#include "case/sections.h"

#include "base/numbers.h"

#include <string.h>

enum { GIVES_DENSITY = 1, GIVES_VELOCITY = 2, GIVES_PRESSURE = 4, GIVES_TEMPERATURE = 8, GIVES_STATE = 16 };

/* Densities are required, velocities default to 0, and a pressure or a temperature is optional. */
static const struct boundary_row {
    const char *name;
    unsigned gives;
    enum viscous_rule viscous;
    bool is_wall;
} boundary_rows[] = {
    [BOUNDARY_STATE] = {.name = "state", .gives = GIVES_STATE, .viscous = VISCOUS_GIVEN},
    [BOUNDARY_SLIP_WALL] = {.name = "slip_wall", .viscous = VISCOUS_SLIP, .is_wall = true},
    [BOUNDARY_OUTFLOW] = {.name = "outflow", .gives = GIVES_PRESSURE, .viscous = VISCOUS_FREE},
    [BOUNDARY_NO_SLIP_WALL] = {.name = "no_slip_wall",
                               .gives = GIVES_VELOCITY | GIVES_TEMPERATURE,
                               .viscous = VISCOUS_STICK,
                               .is_wall = true},
};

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

/* The key that gives a primitive variable, or "". */
static const char *key_for(const struct equations *equations, unsigned gives, int v)
{
    const unsigned part = v < equations->gases                           ? GIVES_DENSITY
                          : v < equations->gases + equations->components ? GIVES_VELOCITY
                          : v == equations->pressure                     ? GIVES_PRESSURE
                                                                         : 0;
    if (part == GIVES_PRESSURE && gives & GIVES_TEMPERATURE)
        return "temperature";
    return gives & part ? equations->primitive_names[v] : "";
}

/* A boundary that prescribes only some values gets a whole state with them, so that it goes the way of any other. */
static ashlar_status read_partial_state(struct reader reader, const struct config *config, unsigned gives,
                                        struct boundary_config *boundary)
{
    const struct equations *equations = config->equations;
    struct expressions *graph = reader.scope->graph;
    struct formula_draft draft = all_zero(reader.scope, equations);
    const char *keys[MAX_VARIABLES] = {0};
    for (int v = 0; v < equations->variables; v++) {
        keys[v] = key_for(equations, gives, v);
        if (equations_need_positive(equations, v))
            draft.terms[v] = expression_constant(graph, 1);
        if (v < equations->gases && keys[v][0] && !has_key(reader, keys[v]))
            return BAD_INPUT(origin_of(reader, ""), "[%s] needs the key '%s'", reader.section->name, keys[v]);
    }
    TRY(read_draft(reader, keys, USES_POSITION | USES_TIME, &draft));
    const bool has_pressure = draft.origins[equations->pressure] != NULL;
    if (!has_pressure && !(gives & (GIVES_DENSITY | GIVES_VELOCITY)))
        return ASHLAR_OK;
    boundary->rule.isothermal = has_pressure && gives & GIVES_TEMPERATURE;
    const double factor = gives & GIVES_TEMPERATURE ? config->parameters.gas_constant[0] : 1;
    int *pressure = &draft.terms[equations->pressure];
    *pressure = expression_apply(graph, OP_MULTIPLY, *pressure, expression_constant(graph, factor), -1);
    return compile_draft(reader, &draft, &boundary->state);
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
    const char *names[COUNT_OF(boundary_rows) + 1] = {0};
    for (int i = 0; i < COUNT_OF(boundary_rows); i++)
        names[i] = boundary_rows[i].name;
    TRY(read_word(reader, "type", names, &type));
    const struct boundary_row *row = &boundary_rows[type];
    boundary->rule = (struct boundary_rule){.type = type, .viscous = row->viscous, .is_wall = row->is_wall};
    if (row->viscous == VISCOUS_SLIP && !equations->has_walls)
        return BAD_INPUT(origin_of(reader, "type"), "the %s equations have no walls; use 'type = state'",
                         equations->name);
    if (row->viscous == VISCOUS_STICK && !equations->viscous)
        return BAD_INPUT(origin_of(reader, "type"),
                         "the %s equations have no viscosity; use navier_stokes, or 'type = slip_wall'",
                         equations->name);
    TRY(row->gives & GIVES_STATE ? read_state(reader, equations, &state, &boundary->state)
                                 : read_partial_state(reader, config, row->gives, boundary));
    boundary->rule.has_given = boundary->state.outputs > 0;
    return ASHLAR_OK;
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
