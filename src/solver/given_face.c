#include "solver/given_face.h"

struct formula_points given_face_load(struct given_face *face, const struct mesh *mesh, int32_t slot,
                                      const struct formula *formula, double time)
{
    const struct formula_points points = {mesh->dimension, mesh->face_nodes, face->coordinates, time};
    face->mesh = mesh;
    mesh_face_coordinates(mesh, slot, face->coordinates);
    mesh_face_normals(mesh, slot, face->normals);
    formula_evaluate(formula, points, face->values);
    return points;
}

double given_face_normal(const struct given_face *face, int component, int node)
{
    const int count = mesh_normals_per_face(face->mesh);
    return face->normals[component * count + node % count];
}

double outward_part(const struct given_face *face, const double *values, int first, int node)
{
    double sum = 0;
    for (int m = 0; m < face->mesh->dimension; m++)
        sum += values[(first + m) * face->mesh->face_nodes + node] * given_face_normal(face, m, node);
    return sum;
}
