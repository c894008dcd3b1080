/* A formula's values on one face of the mesh, with that face's geometry. */
#pragma once

#include "mesh/mesh.h"

struct given_face {
    const struct mesh *mesh;
    double coordinates[3 * MAX_FACE_NODES], normals[4 * MAX_FACE_NODES];
    double values[MAX_PRIMITIVES * MAX_FACE_NODES];
};

/* Returns the face's nodes, which point into `face`. */
struct formula_points given_face_load(struct given_face *face, const struct mesh *mesh, int32_t slot,
                                      const struct formula *formula, double time);

/* Component `dimension` is the area. */
double given_face_normal(const struct given_face *face, int component, int node);

/* Of the vector that starts at the variable `first` of values[variable][face node]. */
double outward_part(const struct given_face *face, const double *values, int first, int node);
