/* Writes the box from -1 to 1 as a mesh file. Its boundaries have the names of mesh.type = box. */
#pragma once

/* As Gmsh 2.2. Cells come in random order, each with its corners in a random one of their orders. */
void write_gmsh_box(const char *path, int dimension, const int cells[3]);

/* Of degree 2, and periodic in x. The side ymax bulges by (1 - x^2)/4. A `fault` goes into the neighbours' column,
 * unless it asks for a wall between the first two cells. */
enum { HOPR_THIN_WALL = 1 };
void write_hopr_box(const char *path, int cells, int fault);
