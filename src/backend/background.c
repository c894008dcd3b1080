#include "backend/background.h"

#include "backend/units.h"

#include <string.h>

static void evaluate(const struct config *config, const struct mesh *mesh, int count, const double *coordinates,
                     double *values)
{
    formula_evaluate(&config->background, (struct formula_points){mesh->dimension, count, coordinates}, values);
}

/* Adds weight n . d and weight n x d, for the mean Ja and the jump of B0 between two nodes of a line. */
static void add_pair(const struct mesh *mesh, const double *metrics, double weight, int own, int other, double *values)
{
    const int nodes = mesh->nodes;
    for (int m = 0; m < mesh->dimension; m++) {
        const double normal = weight * (metrics[m * nodes + own] + metrics[m * nodes + other]) / 2;
        double jump[3];
        for (int k = 0; k < 3; k++)
            jump[k] = values[k * nodes + other] - values[k * nodes + own];
        values[3 * nodes + own] += normal * jump[m];
        values[(4 + (m + 2) % 3) * nodes + own] += normal * jump[(m + 1) % 3];
        values[(4 + (m + 1) % 3) * nodes + own] -= normal * jump[(m + 2) % 3];
    }
}

void background_in_element(const struct config *config, const struct mesh *mesh, int32_t element, double *values)
{
    const int nodes = mesh->nodes;
    const int points = mesh->basis.points;
    const struct shape *shape = geometry_shape(mesh->geometry, mesh->leaves.list[element]);
    const double factor = 0.5 / unit_of_size(config, mesh->dimension - 1);
    memset(values, 0, (size_t)BACKGROUND_NUMBERS * nodes * sizeof *values);
    evaluate(config, mesh, nodes, shape->coordinates, values);
    for (int direction = 0, stride = 1; direction < mesh->dimension; direction++, stride *= points)
        for (int node = 0; node < nodes; node++)
            for (int i = node / stride % points, j = 0; j < points; j++)
                add_pair(mesh, &shape->metrics[direction * mesh->dimension * nodes],
                         factor * mesh->basis.split[i * points + j], node, node + (j - i) * stride, values);
}

void background_on_mortar(const struct config *config, const struct mesh *mesh, int32_t mortar, double *values)
{
    for (int face = 0; face <= 1 << (mesh->dimension - 1); face++) {
        double coordinates[3 * MAX_FACE_NODES];
        mesh_face_coordinates(mesh, (face ? mesh->faces.small[face - 1] : mesh->faces.large).first + mortar,
                              coordinates);
        evaluate(config, mesh, mesh->face_nodes, coordinates, &values[face * 3 * mesh->face_nodes]);
    }
}

void background_in_family(const struct config *config, const struct mesh *mesh, const struct remapping *plan,
                          struct move move, double *values)
{
    for (int member = 0; member <= 1 << mesh->dimension; member++)
        evaluate(config, mesh, mesh->nodes,
                 geometry_coordinates(mesh->geometry, family_member(mesh, plan, move, member)),
                 &values[member * 3 * mesh->nodes]);
}
