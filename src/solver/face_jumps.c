#include "solver/face_jumps.h"

#include "basis/tensor.h"
#include "mesh/edges.h"

#include <math.h>

/* [initial] is sampled this many small steps from each node toward its element's centre. */
enum depth { OUTSIDE = -1, AT_NODE, INSIDE, DEEPER, DEPTHS = DEEPER - OUTSIDE + 1 };

/* A jump is this many times the change over the next step. */
static const double STEEPNESS = 1000;

static bool may_jump(enum operation operation)
{
    return operation == OP_LESS || operation == OP_AT_MOST || operation == OP_EQUAL || operation == OP_UNEQUAL ||
           operation == OP_AND || operation == OP_OR || operation == OP_IF || operation == OP_FLOOR ||
           operation == OP_MOD || operation == OP_ATAN2;
}

ashlar_status face_jumps_init(struct face_jumps *jumps, struct pool *pool, const struct solver *solver)
{
    const struct formula *initial = &solver->config.initial;
    struct instruction *code = NULL;
    *jumps = (struct face_jumps){.solver = solver, .possible = !initial->outputs, .quiet = *initial};
    TRY(ALLOCATE(pool, code, initial->length));
    jumps->quiet.code = code;
    for (int i = 0; i < initial->length; i++) {
        code[i] = initial->code[i];
        jumps->possible |= may_jump(code[i].operation);
        if (code[i].operation == OP_HASH)
            code[i] = (struct instruction){
                OP_COPY, code[i].target, {CONSTANT_OPERAND, CONSTANT_OPERAND, CONSTANT_OPERAND}, 0.5};
    }
    return ALLOCATE(pool, jumps->samples, DEPTHS * solver->config.equations->variables * solver->mesh.nodes);
}

static double *samples_at(const struct face_jumps *jumps, enum depth depth)
{
    return &jumps->samples[(depth - OUTSIDE) * jumps->solver->config.equations->variables * jumps->solver->mesh.nodes];
}

/* In the reference element. It clears the rounding of the coordinates, in a mesh file too. */
static double step_for(const struct mesh *mesh, const double *coordinates)
{
    double reach = 0;
    for (int i = 0; i < mesh->dimension * mesh->nodes; i++)
        reach = fmax(reach, fabs(coordinates[i]));
    return fmin(1e-3, 1e-10 + 2e-11 * reach / shortest_edge(mesh->dimension, mesh->basis.points, coordinates));
}

static void sample(const struct face_jumps *jumps, const struct formula *formula, struct formula_points nodes,
                   enum depth depth, double *values)
{
    const struct mesh *mesh = &jumps->solver->mesh;
    const int points = mesh->basis.points;
    double moved[3 * MAX_NODES];
    if (depth != AT_NODE) {
        const double shrink = 1 - depth * step_for(mesh, nodes.coordinates);
        double targets[MAX_POINTS];
        double matrix[MAX_POINTS * MAX_POINTS];
        for (int i = 0; i < points; i++)
            targets[i] = shrink * mesh->basis.nodes[i];
        interpolation_matrix(points, mesh->basis.nodes, points, targets, matrix);
        for (int m = 0; m < mesh->dimension; m++)
            tensor_apply(mesh->dimension, points, points, (const double *const[]){matrix, matrix, matrix},
                         &nodes.coordinates[m * mesh->nodes], &moved[m * mesh->nodes]);
        nodes.coordinates = moved;
    }
    evaluate_state(&jumps->solver->config, formula, nodes, values);
}

/* Whether one variable at one node jumps between a depth and the inside. A NaN does not. */
static bool jumps_from(const struct face_jumps *jumps, enum depth depth, int value)
{
    const double inside = samples_at(jumps, INSIDE)[value];
    return fabs(samples_at(jumps, depth)[value] - inside) >
           STEEPNESS * fabs(samples_at(jumps, DEEPER)[value] - inside) + 1e-13 * fabs(inside);
}

static bool node_jumps_from(const struct face_jumps *jumps, enum depth depth, int node)
{
    bool found = false;
    for (int v = 0; v < jumps->solver->config.equations->variables; v++)
        found |= jumps_from(jumps, depth, v * jumps->solver->mesh.nodes + node);
    return found;
}

/* Round-off puts each node on either side, so the outside counts too. A jump's height may vanish at some nodes, so most
 * of the area is enough, unless that is just a node or, in 3D, a line of them. */
static bool lies_along(const struct face_jumps *jumps, int face)
{
    const struct mesh *mesh = &jumps->solver->mesh;
    int count = 0;
    double balance = 0;
    for (int i = 0; i < mesh->face_nodes; i++) {
        const int node = node_on_face(mesh->basis.points, face, i);
        const bool found = node_jumps_from(jumps, AT_NODE, node) || node_jumps_from(jumps, OUTSIDE, node);
        count += found;
        balance += (found ? 1 : -1.001) * mesh->node_weights[node];
    }
    return balance > 0 && count > mesh->face_nodes / mesh->basis.points;
}

void face_jumps_take_inside(const struct face_jumps *jumps, struct formula_points nodes, double *primitives)
{
    if (!jumps->possible)
        return;
    const struct config *config = &jumps->solver->config;
    const struct mesh *mesh = &jumps->solver->mesh;
    for (enum depth depth = AT_NODE; depth <= DEEPER; depth++)
        sample(jumps, &jumps->quiet, nodes, depth, samples_at(jumps, depth));
    bool any = false;
    for (int node = 0; node < mesh->nodes && !any; node++)
        any = node_jumps_from(jumps, AT_NODE, node);
    if (!any)
        return;

    double inside[MAX_VARIABLES * MAX_NODES];
    sample(jumps, &jumps->quiet, nodes, OUTSIDE, samples_at(jumps, OUTSIDE));
    sample(jumps, &config->initial, nodes, INSIDE, inside);
    for (int face = 0; face < 2 * mesh->dimension; face++) {
        if (!lies_along(jumps, face))
            continue;
        for (int v = 0; v < config->equations->variables; v++)
            for (int i = 0; i < mesh->face_nodes; i++) {
                const int value = v * mesh->nodes + node_on_face(mesh->basis.points, face, i);
                if (jumps_from(jumps, AT_NODE, value))
                    primitives[value] = inside[value];
            }
    }
}
