/* Mesh files. docs/meshes.md lists the formats, and what is refused. */
#pragma once

#include "mesh/import/raw_mesh.h"
#include "mesh/trees.h"

/* Collective. Reads config->file, and sets the config's dimension, geometry_degree and imported trees. */
ashlar_status mesh_import(struct pool *pool, MPI_Comm comm, struct mesh_config *config);

/* The two steps on one rank. The first tells the formats apart by content. */
ashlar_status raw_mesh_read(const struct file_bytes *file, struct raw_mesh *raw);
ashlar_status raw_mesh_assemble(struct raw_mesh *raw, struct pool *pool, struct mesh_config *config);
