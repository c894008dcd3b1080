/* [equations] */
#include "case/sections.h"

#include "base/words.h"
#include "case/keys.h"

#include <math.h>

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

static ashlar_status read_viscosity(struct reader reader, struct parameters *parameters)
{
    double sutherland[2] = {0};
    TRY(read_number(reader, "viscosity", AT_LEAST(0), &parameters->viscosity));
    TRY(read_numbers(reader, "sutherland", 2, AT_LEAST(0), sutherland));
    if (has_key(reader, "sutherland") && sutherland[0] == 0)
        return BAD_INPUT(origin_of(reader, "sutherland"), "'sutherland' takes a temperature above 0 first, and then S");
    parameters->sutherland_reference = parameters->gas_constant[0] * sutherland[0];
    parameters->sutherland_constant = parameters->gas_constant[0] * sutherland[1];
    return read_number(reader, "prandtl", ABOVE(0), &parameters->prandtl);
}

static ashlar_status read_gases(struct reader reader, struct config *config)
{
    const struct equations *equations = config->equations;
    struct parameters *parameters = &config->parameters;
    for (int k = 0; k < equations->gases; k++)
        parameters->gas_constant[k] = 1;
    if (has_key(reader, "gas_constant"))
        TRY(read_numbers(reader, "gas_constant", equations->gases, ABOVE(0), parameters->gas_constant));
    return equations->viscous ? read_viscosity(reader, parameters) : ASHLAR_OK;
}

/* `potential` is its text, or NULL. */
static ashlar_status start_names(struct reader reader, const char *potential, struct scope *scope,
                                 struct late_terms *late, const struct config *config)
{
    TRY(scope_init(scope, reader.ini->pool));
    *late = (struct late_terms){potential != NULL, expression_extra(scope->graph, EXTRA_QUANTITIES)};
    return read_names(reader.ini, config, late, scope);
}

ashlar_status read_equations(const struct ini *ini, struct scope *scope, struct late_terms *late, struct config *config)
{
    const struct reader reader = reader_for(ini, scope, "equations");
    TRY(choose_equations(reader, config));
    const struct equations *equations = config->equations;
    TRY(keys_check(ini, equations));
    const char *potential = "none";
    if (equations->has_gravity)
        TRY(read_text(reader, "potential", &potential));
    potential = words_find(WORDS("none"), potential) == 0 ? NULL : potential;

    config->parameters.gamma[0] = NAN;
    TRY(start_names(reader, potential, scope, late, config));
    TRY(read_numbers(reader, "gamma", equations->gases > 1 ? equations->gases : 1, ABOVE(1), config->parameters.gamma));
    TRY(start_names(reader, potential, scope, late, config));

    if (words_find(equations->parameter_names, "velocity") >= 0)
        TRY(read_numbers(reader, "velocity", equations->dimension, ANY_NUMBER, config->parameters.velocity));
    if (words_find(equations->parameter_names, "glm_scale") >= 0)
        TRY(read_number(reader, "glm_scale", AT_LEAST(0), &config->glm_scale));
    if (words_find(equations->parameter_names, "glm_damping") >= 0)
        TRY(read_number(reader, "glm_damping", AT_LEAST(0), &config->glm_damping));
    if (equations->gases > 0)
        TRY(read_gases(reader, config));
    if (potential) {
        TRY(read_formula(reader, "potential", USES_POSITION, &config->potential));
        TRY(parse_formula(scope, config->potential.origins[0], potential, USES_POSITION, &late->potential));
    }
    return read_names(ini, config, late, scope);
}
