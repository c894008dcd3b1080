#include "case/sections.h"

#include "base/words.h"
#include "basis/basis.h"
#include "case/keys.h"

#include <math.h>
#include <string.h>

const char *const integrator_names[] = {"ck45", "ssprk33", "ssprk43", NULL};
const char *const mortar_variant_names[] = {"cooperative", "split", "fused", "block", NULL};

static ashlar_status make_scope(const struct ini *ini, const struct equations *equations, double gamma,
                                struct scope *scope)
{
    TRY(scope_init(scope, ini->pool));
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

/* Definitions may use gamma, and gamma may use definitions. So they are read twice, first with a gamma of NaN. */
static ashlar_status read_equations(const struct ini *ini, struct scope *scope, struct config *config)
{
    const struct reader reader = reader_for(ini, scope, "equations");
    int type = 0;
    TRY(read_word(reader, "type", equations_names, &type));
    const struct equations *equations = config->equations = equations_get(type, config->mesh.dimension);
    TRY(keys_check(ini, equations));

    TRY(make_scope(ini, equations, NAN, scope));
    TRY(read_number(reader, "gamma", ABOVE(1), &config->parameters.gamma));
    TRY(make_scope(ini, equations, config->parameters.gamma, scope));

    if (words_find(equations->parameter_names, "velocity") >= 0)
        TRY(read_numbers(reader, "velocity", equations->dimension, ANY_NUMBER, config->parameters.velocity));
    if (equations->diagnose)
        TRY(read_number(reader, "gas_constant", ABOVE(0), &config->gas_constant));
    if (words_find(equations->parameter_names, "glm_scale") >= 0)
        TRY(read_number(reader, "glm_scale", AT_LEAST(0), &config->glm_scale));
    return ASHLAR_OK;
}

static ashlar_status read_flux(struct reader reader, const char *key, const struct equations *equations,
                               const char *const *fluxes, const char *name, int *flux)
{
    TRY(read_text(reader, key, &name));
    *flux = words_find(fluxes, name);
    if (*flux < 0)
        return BAD_INPUT(origin_of(reader, key), "the %s equations have no %s '%.80s'; %s", equations->name, key, name,
                         words_suggest(fluxes, name).text);
    return ASHLAR_OK;
}

static ashlar_status read_scheme(struct reader reader, struct config *config)
{
    const struct equations *equations = config->equations;
    TRY(read_integer(reader, "degree", 1, MAX_DEGREE, &config->degree));

    const int count = words_count(equations->volume_fluxes);
    const char **forms = NULL;
    TRY(ALLOCATE(reader.ini->pool, forms, count + 2));
    forms[0] = "weak";
    memcpy(&forms[1], equations->volume_fluxes, count * sizeof *forms);
    int form = 0;
    TRY(read_flux(reader, "volume_flux", equations, forms, equations->default_volume_flux, &form));
    config->volume_flux = form == 0 ? WEAK_FORM : form - 1;
    return read_flux(reader, "surface_flux", equations, equations->surface_fluxes, NULL, &config->surface_flux);
}

static ashlar_status read_time(struct reader reader, int extra_levels, struct time_config *time)
{
    const struct ini_entry *cfl = ini_entry(reader.section, "cfl");
    const struct ini_entry *dt = ini_entry(reader.section, "dt");
    if (cfl && dt && cfl->overridden == dt->overridden)
        return BAD_INPUT(dt->origin, "both 'dt' and 'cfl' set the step size; keep one of them");
    if (cfl && dt)
        ini_remove(reader.section, cfl->overridden ? dt : cfl);

    time->max_steps = INT64_MAX;
    int integrator = 0;
    TRY(read_number(reader, "end", AT_LEAST(0), &time->end));
    TRY(read_number(reader, "cfl", ABOVE(0), &time->cfl));
    TRY(read_number(reader, "dt", ABOVE(0), &time->fixed_step));
    TRY(read_count(reader, "max_steps", 0, &time->max_steps));
    TRY(read_word(reader, "integrator", integrator_names, &integrator));
    time->integrator = integrator;
    time->fixed_step = ldexp(time->fixed_step, -extra_levels);
    return ASHLAR_OK;
}

static ashlar_status read_analysis(struct reader reader, struct config *config)
{
    config->errors = ini_section(reader.ini, "exact") != NULL;
    TRY(read_switch(reader, "errors", &config->errors));
    config->errors |= config->options.errors;
    return read_count(reader, "every_steps", 1, &config->analysis_steps);
}

static ashlar_status read_cuda(struct reader reader, struct cuda_config *cuda)
{
    int variant = 0;
    TRY(read_word(reader, "mortar_kernels", mortar_variant_names, &variant));
    cuda->mortar_kernels = variant;
    cuda->block_size_origin = origin_of(reader, "block_size");
    return read_integer(reader, "block_size", 1, INT32_MAX, &cuda->block_size);
}

static ashlar_status refuse_unused(const struct ini *ini)
{
    for (int i = 0; i < ini->count; i++)
        for (int j = 0; j < ini->sections[i].count; j++) {
            const struct ini_entry *entry = &ini->sections[i].entries[j];
            const struct key *key = keys_find(ini->sections[i].kind, entry->key);
            if (!entry->used)
                return BAD_INPUT(entry->origin, "'%s' has no effect in this [%s]; remove it%s%s", entry->key,
                                 ini->sections[i].name, key ? ". " : "", key ? key->meaning : "");
        }
    return ASHLAR_OK;
}

ashlar_status config_begin(struct ini *ini, struct config *config)
{
    int type = 0;
    config->path = ini->path;
    TRY(keys_check(ini, NULL));
    TRY(read_word(reader_for(ini, NULL, "equations"), "type", equations_names, &type));
    return read_mesh_kind(reader_for(ini, NULL, "mesh"), &config->mesh);
}

ashlar_status config_finish(struct ini *ini, struct config *config)
{
    struct scope scope = {0};
    TRY(read_equations(ini, &scope, config));
    TRY(read_scheme(reader_for(ini, &scope, "scheme"), config));
    TRY(read_mesh(ini, &scope, config));
    TRY(read_states(ini, &scope, config));
    TRY(read_time(reader_for(ini, &scope, "time"), config->options.extra_levels, &config->time));
    TRY(read_shock_sections(ini, &scope, config));
    TRY(read_analysis(reader_for(ini, &scope, "analysis"), config));
    TRY(read_cuda(reader_for(ini, &scope, "cuda"), &config->cuda));
    TRY(read_output(ini, &scope, config));
    TRY(refuse_unused(ini));

    char *text = NULL;
    TRY(ini_print(ini, &text));
    config->text = text;
    return ASHLAR_OK;
}
