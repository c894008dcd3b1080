/* Single precision cannot hold the products of numbers in SI or cgs units. So a backend works in config->units, and a
 * conversion stands in front of its methods. Only positions and times, which formulas read as doubles, stay as they
 * are. Every factor is a power of two, and so converts exactly. */
#pragma once

#include "backend/backend.h"

/* Takes and gives everything in the case's own units. */
ashlar_status backend_create_in_units(backend_constructor *create, const struct config *config, const struct mesh *mesh,
                                      struct backend *earlier, struct backend **result);

/* Of a conserved variable. */
double unit_of_variable(const struct config *config, int variable);

/* For the backends: geometry_cell and mesh_face_normals, with areas and volumes in their units. */
struct cartesian_cell cell_in_units(const struct config *config, const struct mesh *mesh, int32_t element);
void normals_in_units(const struct config *config, const struct mesh *mesh, int32_t slot, double *normals);
