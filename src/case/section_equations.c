/* [equations] and [define], which give formulas their names. */
#include "case/sections.h"

#include "base/words.h"
#include "case/keys.h"

#include <math.h>

/* A mixture's gamma depends on the state, so it joins the names later. */
static ashlar_status make_scope(const struct ini *ini, const struct equations *equations, double gamma,
                                struct scope *scope)
{
    TRY(scope_init(scope, ini->pool));
    if (equations->gases <= 1)
        TRY(scope_define(scope, NULL, "gamma", expression_constant(scope->graph, gamma)));
    for (int v = 0; v < equations->variables; v++)
        TRY(scope_define(scope, NULL, equations->primitive_names[v],
                         expression_input(scope->graph, INPUT_PRIMITIVES + v)));

    struct ini_section *section = ini_section(ini, "define");
    for (int i = 0; section && i < section->count; i++) {
        struct ini_entry *entry = &section->entries[i];
        int term = 0;
        entry->used = true;
        TRY(parse_formula(scope, entry->origin, entry->value, USES_POSITION | USES_TIME | USES_STATE, &term));
        TRY(scope_define(scope, entry->origin, entry->key, term));
    }
    return ASHLAR_OK;
}

ashlar_status read_equations_name(struct reader reader, const char **name)
{
    const char *names[MOST_EQUATIONS];
    int type = 0;
    equations_list_names(names);
    TRY(read_word(reader, "type", names, &type));
    *name = names[type];
    return ASHLAR_OK;
}

static ashlar_status choose_equations(struct reader reader, struct config *config)
{
    const char *name = NULL;
    const char **gammas = NULL;
    int gases = 0;
    TRY(read_equations_name(reader, &name));
    TRY(read_list(reader, "gamma", &gammas, &gases));
    config->equations = equations_find(name, config->mesh.dimension, gases);
    if (!config->equations)
        return BAD_INPUT(origin_of(reader, "gamma"),
                         "%s takes 2 to %d gases, and 'gamma' lists %d; write it like 'gamma = 1.4, 5/3'", name,
                         MAX_GASES, gases);
    return ASHLAR_OK;
}

/* The sum of each gas's density times its factor. */
static int weighted_density(struct expressions *graph, int gases, const double *factors)
{
    int sum = 0;
    for (int k = 0; k < gases; k++) {
        const int part = expression_apply(graph, OP_MULTIPLY, expression_input(graph, INPUT_PRIMITIVES + k),
                                          expression_constant(graph, factors[k]), -1);
        sum = k ? expression_apply(graph, OP_ADD, sum, part, -1) : part;
    }
    return sum;
}

struct mixture_terms mixture_terms(struct expressions *graph, const struct config *config)
{
    const struct parameters *parameters = &config->parameters;
    const int gases = config->equations->gases;
    double heat_capacities[MAX_GASES] = {0};
    for (int k = 0; k < gases; k++)
        heat_capacities[k] = parameters->gas_constant[k] / (parameters->gamma[k] - 1);
    const int gas_constant = weighted_density(graph, gases, parameters->gas_constant);
    const int ratio =
        expression_apply(graph, OP_DIVIDE, gas_constant, weighted_density(graph, gases, heat_capacities), -1);
    return (struct mixture_terms){
        .density = weighted_density(graph, gases, (const double[MAX_GASES]){1, 1, 1, 1}),
        .gas_constant = gas_constant,
        .gamma = expression_apply(graph, OP_ADD, expression_constant(graph, 1), ratio, -1),
    };
}

static ashlar_status read_gases(struct reader reader, struct config *config)
{
    const struct equations *equations = config->equations;
    struct parameters *parameters = &config->parameters;
    for (int k = 0; k < equations->gases; k++)
        parameters->gas_constant[k] = 1;
    if (has_key(reader, "gas_constant"))
        TRY(read_numbers(reader, "gas_constant", equations->gases, ABOVE(0), parameters->gas_constant));
    if (equations->viscous) {
        TRY(read_number(reader, "viscosity", AT_LEAST(0), &parameters->viscosity));
        TRY(read_number(reader, "prandtl", ABOVE(0), &parameters->prandtl));
    }
    const char *potential = "none";
    if (equations->has_gravity)
        TRY(read_text(reader, "potential", &potential));
    return words_find(WORDS("none"), potential) == 0
               ? ASHLAR_OK
               : read_formula(reader, "potential", USES_POSITION, &config->potential);
}

/* Definitions may use gamma, and gamma may use definitions. So they are read twice, first with a gamma of NaN. */
ashlar_status read_equations(const struct ini *ini, struct scope *scope, struct config *config)
{
    const struct reader reader = reader_for(ini, scope, "equations");
    TRY(choose_equations(reader, config));
    const struct equations *equations = config->equations;
    TRY(keys_check(ini, equations));
    TRY(make_scope(ini, equations, NAN, scope));
    TRY(read_numbers(reader, "gamma", equations->gases > 1 ? equations->gases : 1, ABOVE(1), config->parameters.gamma));
    TRY(make_scope(ini, equations, config->parameters.gamma[0], scope));

    if (words_find(equations->parameter_names, "velocity") >= 0)
        TRY(read_numbers(reader, "velocity", equations->dimension, ANY_NUMBER, config->parameters.velocity));
    if (words_find(equations->parameter_names, "glm_scale") >= 0)
        TRY(read_number(reader, "glm_scale", AT_LEAST(0), &config->glm_scale));
    if (words_find(equations->parameter_names, "glm_damping") >= 0)
        TRY(read_number(reader, "glm_damping", AT_LEAST(0), &config->glm_damping));
    if (equations->gases > 0)
        TRY(read_gases(reader, config));
    if (equations->gases <= 1)
        return ASHLAR_OK;
    const struct mixture_terms mixture = mixture_terms(scope->graph, config);
    TRY(scope_offer(scope, "rho", mixture.density));
    return scope_offer(scope, "gamma", mixture.gamma);
}
