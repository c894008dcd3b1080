#include "backend/mortar_defects.h"

#include "backend/units.h"
#include "basis/tensor.h"

/* d_j = (M N - w N)_j/16, where M is the mass matrix by the small faces' quadrature. */
void mortar_defects(const struct config *config, const struct mesh *mesh, int32_t mortar, double *defects)
{
    const struct basis *basis = &mesh->basis;
    const int points = basis->points;
    const int nodes = mesh->face_nodes;
    double mass[MAX_POINTS * MAX_POINTS] = {0};
    for (int entry = 0; entry < points * points; entry++)
        for (int i = 0; i < 2 * points; i++) {
            const double *row = &basis->to_half[i / points][i % points * points];
            mass[entry] += basis->weights[i % points] / 2 * row[entry / points] * row[entry % points];
        }

    double normals[4 * MAX_FACE_NODES];
    normals_in_units(config, mesh, mesh->faces.large.first + mortar, normals);
    for (int m = 0; m < 3; m++) {
        double *component = &normals[m * nodes];
        double integrated[MAX_FACE_NODES];
        for (int j = 0; j < nodes; j++)
            component[j] *= normals[3 * nodes + j];
        tensor_apply(2, points, points, (const double *const[]){mass, mass, mass}, component, integrated);
        for (int j = 0; j < nodes; j++)
            defects[3 * j + m] =
                (integrated[j] - basis->weights[j % points] * basis->weights[j / points] * component[j]) / 16;
    }
}
