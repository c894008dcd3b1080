#include "backend/units.h"

#include <string.h>

struct conversion {
    struct pool pool;
    const struct backend_methods *inner;
    struct backend_methods methods;
    struct config config; /* as the backend sees it */
    const struct mesh *mesh;
    double time_unit, variable_units[MAX_VARIABLES];
};

static double unit_of_primitive(const struct config *config, int variable)
{
    const struct equations *equations = config->equations;
    const struct units units = config->units;
    if (variable >= equations->variables)
        return 1;
    if (equations->field && variable >= equations->field)
        return sqrt(units.density) * units.speed;
    if (variable < equations->gases)
        return units.density;
    return variable == equations->pressure ? units.density * units.speed * units.speed : units.speed;
}

double unit_of_variable(const struct config *config, int variable)
{
    const struct equations *equations = config->equations;
    const int energy = equations->momentum + equations->components;
    if (variable >= (equations->field ? equations->field : equations->variables))
        return unit_of_primitive(config, variable);
    if (variable == energy && !(equations->evolves_entropy && equations->gases > 1))
        return unit_of_primitive(config, equations->pressure);
    return config->units.density * (variable >= equations->momentum && variable < energy ? config->units.speed : 1);
}

struct cartesian_cell cell_in_units(const struct config *config, const struct mesh *mesh, int32_t element)
{
    struct cartesian_cell cell = geometry_cell(mesh->geometry, mesh->leaves.list[element]);
    for (int k = 0; k < mesh->dimension; k++)
        cell.area[k] /= unit_of_size(config, mesh->dimension - 1);
    cell.jacobian /= unit_of_size(config, mesh->dimension);
    return cell;
}

void normals_in_units(const struct config *config, const struct mesh *mesh, int32_t slot, double *normals)
{
    const int count = mesh_normals_per_face(mesh);
    const double area = unit_of_size(config, mesh->dimension - 1);
    mesh_face_normals(mesh, slot, normals);
    for (int node = 0; node < count; node++)
        normals[mesh->dimension * count + node] /= area;
}

static struct instruction scaling(int target, int source, double factor)
{
    return (struct instruction){
        OP_MULTIPLY, (uint8_t)target, {(uint8_t)source, CONSTANT_OPERAND, CONSTANT_OPERAND}, factor};
}

/* Results that have `units` go to the registers of the extras, which only those without them read. */
static ashlar_status convert_formula(struct conversion *conversion, const double *units, struct formula *formula)
{
    _Static_assert(MAX_VARIABLES <= (int)MOST_EXTRAS, "each result has a register");
    const struct config *config = &conversion->config;
    struct instruction *code = NULL;
    if (!formula->outputs)
        return ASHLAR_OK;
    TRY(ALLOCATE(&conversion->pool, code, formula->length + INPUT_COUNT + MAX_VARIABLES));
    struct instruction *next = code;
    for (int input = INPUT_PRIMITIVES; input < INPUT_EXTRAS; input++)
        if (formula->inputs >> input & 1)
            *next++ = scaling(input, input, unit_of_primitive(config, input - INPUT_PRIMITIVES));
    for (int i = 0; i < formula->extra_count && formula->extras[i] < EXTRA_QUANTITIES; i++)
        *next++ =
            scaling(INPUT_EXTRAS + i, INPUT_EXTRAS + i,
                    unit_of_primitive(config, (formula->extras[i] - EXTRA_DERIVATIVES) / 3) / config->units.length);
    for (int i = 0; i < formula->length; i++)
        *next++ = formula->code[i];
    for (int i = 0; units && i < formula->outputs; i++) {
        *next++ = scaling(INPUT_EXTRAS + i, formula->result[i], 1 / units[i]);
        formula->result[i] = (uint8_t)(INPUT_EXTRAS + i);
    }
    formula->code = code;
    formula->length = (int)(next - code);
    return ASHLAR_OK;
}

static struct parameters convert_parameters(const struct conversion *conversion, struct parameters parameters)
{
    const struct units units = conversion->config.units;
    parameters.viscosity /= units.density * units.speed * units.length;
    parameters.resistivity /= units.speed * units.length;
    parameters.sutherland_reference /= units.speed * units.speed;
    parameters.sutherland_constant /= units.speed * units.speed;
    parameters.reference_pressure /= units.density * units.speed * units.speed;
    parameters.log_density_unit = log(units.density);
    parameters.log_temperature_unit = 2 * log(units.speed);
    parameters.attraction *= units.density * conversion->time_unit * conversion->time_unit;
    parameters.lmars_speed /= units.speed;
    parameters.cleaning_speed /= units.speed;
    parameters.cleaning_decay *= conversion->time_unit;
    parameters.fastest_rate *= conversion->time_unit;
    return parameters;
}

static ashlar_status convert_config(struct conversion *conversion)
{
    struct config *config = &conversion->config;
    double primitives[MAX_VARIABLES] = {0};
    double rates[MAX_VARIABLES] = {0};
    conversion->time_unit = config->units.length / config->units.speed;
    for (int v = 0; v < config->equations->variables; v++) {
        conversion->variable_units[v] = unit_of_variable(config, v);
        primitives[v] = unit_of_primitive(config, v);
        rates[v] = conversion->variable_units[v] / conversion->time_unit;
    }
    config->parameters = convert_parameters(conversion, config->parameters);
    config->limiter.density /= config->units.density;
    config->limiter.pressure /= primitives[config->equations->pressure];
    TRY(convert_formula(conversion, rates, &config->source));
    TRY(convert_formula(conversion, (const double[MAX_VARIABLES]){pow(config->units.speed, 2)}, &config->potential));
    TRY(convert_formula(conversion, (const double[MAX_VARIABLES]){config->units.indicator}, &config->adapt.variable));
    for (int i = 0; !(config->averages.uses & ON_HOST) && i < config->averages.group_count; i++)
        TRY(convert_formula(conversion, NULL, &config->averages.groups[i]));
    const struct boundary_config *boundaries = config->mesh.boundaries;
    TRY(ALLOCATE(&conversion->pool, config->mesh.boundaries, config->mesh.boundary_count));
    for (int i = 0; i < config->mesh.boundary_count; i++) {
        config->mesh.boundaries[i] = boundaries[i];
        TRY(convert_formula(conversion, primitives, &config->mesh.boundaries[i].state));
    }
    return ASHLAR_OK;
}

static struct stage convert_stage(const struct conversion *conversion, struct stage stage)
{
    stage.step /= conversion->time_unit;
    stage.weight /= conversion->time_unit;
    stage.parameters = convert_parameters(conversion, stage.parameters);
    return stage;
}

/* values[item][variable][node] */
static void to_own_units(const struct conversion *conversion, int32_t items, int nodes, double factor, double *values)
{
    for (int32_t item = 0; item < items; item++)
        for (int v = 0; v < conversion->config.equations->variables; v++)
            for (int node = 0; node < nodes; node++)
                *values++ *= factor * conversion->variable_units[v];
}

static ashlar_status write_field(struct backend *backend, int field, struct range elements, const double *values)
{
    const struct conversion *conversion = backend->conversion;
    if (field >= FIELD_TRACERS)
        return conversion->inner->write(backend, field, elements, values);
    SCRATCH(scratch);
    const int nodes = conversion->mesh->nodes;
    const int variables = conversion->config.equations->variables;
    const size_t count = (size_t)elements.count * variables * nodes;
    double *converted = NULL;
    TRY(ALLOCATE(scratch, converted, count));
    for (size_t i = 0; i < count; i++)
        converted[i] = values[i] / conversion->variable_units[i / nodes % variables];
    return conversion->inner->write(backend, field, elements, converted);
}

static ashlar_status read_field(struct backend *backend, int field, struct range elements, double *values)
{
    TRY(backend->conversion->inner->read(backend, field, elements, values));
    if (field < FIELD_TRACERS)
        to_own_units(backend->conversion, elements.count, backend->conversion->mesh->nodes, 1, values);
    return ASHLAR_OK;
}

static ashlar_status read_remapped(struct backend *backend, struct range elements, double *values)
{
    TRY(backend->conversion->inner->read_remapped(backend, elements, values));
    to_own_units(backend->conversion, elements.count, backend->conversion->mesh->nodes, 1, values);
    return ASHLAR_OK;
}

static ashlar_status read_boundary_fluxes(struct backend *backend, struct range slots, double *values)
{
    const struct conversion *conversion = backend->conversion;
    const double volume = unit_of_size(&conversion->config, conversion->mesh->dimension);
    TRY(conversion->inner->read_boundary_fluxes(backend, slots, values));
    to_own_units(conversion, slots.count, conversion->mesh->face_nodes, volume / conversion->time_unit, values);
    return ASHLAR_OK;
}

static ashlar_status read_indicator(struct backend *backend, enum measure measure, const struct stage *now,
                                    double *values)
{
    const struct conversion *conversion = backend->conversion;
    const struct stage stage = convert_stage(conversion, *now);
    TRY(conversion->inner->read_indicator(backend, measure, &stage, values));
    if (measure == MEASURE_VARIABLE && conversion->config.adapt.indicator == INDICATOR_MAX)
        for (int32_t element = 0; element < conversion->mesh->elements; element++)
            values[element] *= conversion->config.units.indicator;
    return ASHLAR_OK;
}

static ashlar_status read_rates(struct backend *backend, double *rates)
{
    TRY(backend->conversion->inner->read_rates(backend, rates));
    for (int32_t i = 0; i < 2 * backend->conversion->mesh->elements; i++)
        rates[i] /= backend->conversion->time_unit;
    return ASHLAR_OK;
}

static ashlar_status survey(struct backend *backend, const struct stage *now, struct survey *result)
{
    const struct conversion *conversion = backend->conversion;
    const struct units units = conversion->config.units;
    const struct stage stage = convert_stage(conversion, *now);
    TRY(conversion->inner->survey(backend, &stage, result));
    for (int i = 0; i < RATE_ROUGHNESS; i++)
        result->rates[i] *= i == RATE_SPEED ? units.speed : 1 / conversion->time_unit;
    const double mass = units.density * unit_of_size(&conversion->config, conversion->mesh->dimension);
    result->tallies[TALLY_MASS] *= mass;
    result->tallies[TALLY_ENERGY] *= mass * units.speed * units.speed;
    return ASHLAR_OK;
}

static void run_pass(struct backend *backend, enum pass pass, const struct stage *stage)
{
    const struct stage converted = convert_stage(backend->conversion, *stage);
    backend->conversion->inner->run_pass(backend, pass, &converted);
}

static void destroy(struct backend *backend)
{
    struct pool pool = backend->conversion->pool;
    backend->conversion->inner->destroy(backend);
    pool_free(&pool);
}

static void stand_before(struct conversion *conversion, struct backend *backend)
{
    struct backend_methods *methods = &conversion->methods;
    conversion->inner = backend->methods;
    *methods = *backend->methods;
    methods->destroy = destroy;
    methods->write = write_field;
    methods->read = read_field;
    methods->read_remapped = read_remapped;
    methods->read_boundary_fluxes = read_boundary_fluxes;
    methods->read_indicator = read_indicator;
    methods->read_digests = NULL; /* its sums would have single precision, and other units */
    methods->read_integral = NULL;
    methods->read_rates = read_rates;
    methods->survey = survey;
    methods->run_pass = run_pass;
    backend->methods = methods;
    backend->conversion = conversion;
}

ashlar_status backend_create_in_units(backend_constructor *create, const struct config *config, const struct mesh *mesh,
                                      struct backend *earlier, struct backend **result)
{
    if (!config->options.single_precision)
        return create(config, mesh, earlier, result);
    SCRATCH(pool);
    struct conversion *conversion = NULL;
    TRY(ALLOCATE(pool, conversion, 1));
    *conversion = (struct conversion){.pool = *pool, .config = *config, .mesh = mesh};
    *pool = (struct pool){0};
    *result = NULL;
    ashlar_status status = convert_config(conversion);
    if (status == ASHLAR_OK)
        status = create(&conversion->config, mesh, earlier, result);
    if (*result)
        stand_before(conversion, *result);
    else
        *pool = conversion->pool;
    return status;
}
