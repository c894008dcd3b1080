#include "measure/quantities.h"

#include <string.h>

static double kinetic_energy(const struct measured *element, int node) { return element->gas[node].kinetic_energy; }
static double entropy(const struct measured *element, int node) { return element->gas[node].entropy; }
static double density(const struct measured *element, int node) { return element->gas[node].density; }
static double pressure(const struct measured *element, int node) { return element->gas[node].pressure; }
static double speed(const struct measured *element, int node) { return element->gas[node].speed; }
static double alpha(const struct measured *element) { return element->alpha; }
static double level(const struct measured *element) { return element->solver->mesh.leaves.list[element->number].level; }

static double entropy_rate(const struct measured *element, int node)
{
    long double sum = 0;
    for (int v = 0; v < element->solver->config.equations->variables; v++)
        sum += element->gas[node].entropy_variables[v] * element->rate[v * element->solver->mesh.nodes + node];
    return (double)sum;
}

/* Adds `sign` times the derivative of a vector's component along an axis, if there are such a component and axis. */
static void add_derivative(const struct measured *element, double sign, int vector, int component, int axis,
                           double *sum)
{
    const struct mesh *mesh = &element->solver->mesh;
    if (component >= element->solver->config.equations->components || axis >= mesh->dimension)
        return;
    double derivative[MAX_NODES];
    shape_derivative(mesh->geometry, geometry_shape(mesh->geometry, mesh->leaves.list[element->number]), axis,
                     &element->primitives[(vector + component) * mesh->nodes], derivative);
    for (int node = 0; node < mesh->nodes; node++)
        sum[node] += sign * derivative[node];
}

static ashlar_status vorticity(const struct measured *element, int k, double *values)
{
    const int velocity = element->solver->config.equations->gases;
    add_derivative(element, 1, velocity, (k + 2) % 3, (k + 1) % 3, values);
    add_derivative(element, -1, velocity, (k + 1) % 3, (k + 2) % 3, values);
    return ASHLAR_OK;
}

static ashlar_status divergence_of_field(const struct measured *element, int component, double *values)
{
    for (int k = 0; k < 3; k++)
        add_derivative(element, 1, element->solver->config.equations->field, k, k, values);
    return ASHLAR_OK;
}

const struct quantity quantities[MOST_QUANTITIES] = {
    {.summary = "kinetic_energy",
     .reduction = INTEGRAL,
     .needs = NEEDS_GAS,
     .at_node = kinetic_energy,
     .digest = DIGEST_KINETIC_ENERGY},
    {.summary = "entropy", .reduction = INTEGRAL, .needs = NEEDS_GAS, .at_node = entropy, .digest = DIGEST_ENTROPY},
    {.summary = "entropy_rate",
     .reduction = INTEGRAL,
     .needs = NEEDS_GAS | NEEDS_RATE,
     .at_node = entropy_rate,
     .digest = DIGEST_ENTROPY_RATE},
    {.summary = "rho_min", .reduction = LEAST, .needs = NEEDS_GAS, .at_node = density, .digest = DIGEST_DENSITY},
    {.summary = "p_min", .reduction = LEAST, .needs = NEEDS_GAS, .at_node = pressure, .digest = DIGEST_PRESSURE},
    {.summary = "speed_max", .reduction = LARGEST, .needs = NEEDS_GAS, .at_node = speed, .digest = DIGEST_SPEED},
    {.name = "div_b",
     .summary = "div_b",
     .reduction = L2_NORM,
     .needs = NEEDS_FIELD,
     .at_nodes = divergence_of_field,
     .digest = DIGEST_DIVERGENCE},
    {.name = "vorticity_x", .needs = NEEDS_GAS, .at_nodes = vorticity, .component = 0},
    {.name = "vorticity_y", .needs = NEEDS_GAS, .at_nodes = vorticity, .component = 1},
    {.name = "vorticity_z", .needs = NEEDS_GAS, .at_nodes = vorticity, .component = 2},
    {.name = "level", .of_element = level},
    {.name = "alpha", .needs = NEEDS_ALPHA, .of_element = alpha},
};

bool quantity_applies(const struct equations *equations, int row)
{
    const unsigned needs = quantities[row].needs;
    return (equations->gases || !(needs & NEEDS_GAS)) && (equations->field || !(needs & NEEDS_FIELD));
}

const char *quantity_name(const struct equations *equations, int row)
{
    return quantity_applies(equations, row) ? quantities[row].name : NULL;
}

void measured_load(struct measured *element, unsigned needs, int32_t number, const double *state)
{
    const struct solver *solver = element->solver;
    const struct equations *equations = solver->config.equations;
    const int nodes = solver->mesh.nodes;
    element->number = number;
    memcpy(element->primitives, state, sizeof *state * equations->variables * nodes);
    equations->to_primitive(&solver->parameters, nodes, element->primitives);
    if (needs & NEEDS_GAS)
        for (int node = 0; node < nodes; node++)
            element->gas[node] = equations->diagnose(&solver->parameters, nodes, state, node);
}

ashlar_status quantity_at_nodes(int row, const struct measured *element, double *values)
{
    const struct quantity *own = &quantities[row];
    for (int node = 0; node < element->solver->mesh.nodes; node++)
        values[node] = own->at_node ? own->at_node(element, node) : own->of_element ? own->of_element(element) : 0;
    return own->at_nodes ? own->at_nodes(element, own->component, values) : ASHLAR_OK;
}
