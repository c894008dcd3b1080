#include "mesh/import/gmsh_elements.h"

#include "base/numbers.h"

static const struct gmsh_type types[] = {
    [15] = {POINT, 0, 1},
    [1] = {LINE, 1, 2},
    [8] = {LINE, 2, 3},
    [26] = {LINE, 3, 4},
    [27] = {LINE, 4, 5},
    [28] = {LINE, 5, 6},
    [62] = {LINE, 6, 7},
    [63] = {LINE, 7, 8},
    [64] = {LINE, 8, 9},
    [65] = {LINE, 9, 10},
    [3] = {QUADRILATERAL, 1, 4},
    [10] = {QUADRILATERAL, 2, 9},
    [36] = {QUADRILATERAL, 3, 16},
    [37] = {QUADRILATERAL, 4, 25},
    [38] = {QUADRILATERAL, 5, 36},
    [47] = {QUADRILATERAL, 6, 49},
    [48] = {QUADRILATERAL, 7, 64},
    [49] = {QUADRILATERAL, 8, 81},
    [50] = {QUADRILATERAL, 9, 100},
    [16] = {QUADRILATERAL, 2, 8},
    [39] = {QUADRILATERAL, 3, 12},
    [40] = {QUADRILATERAL, 4, 16},
    [41] = {QUADRILATERAL, 5, 20},
    [5] = {HEXAHEDRON, 1, 8},
    [12] = {HEXAHEDRON, 2, 27},
    [92] = {HEXAHEDRON, 3, 64},
    [93] = {HEXAHEDRON, 4, 125},
    [94] = {HEXAHEDRON, 5, 216},
    [95] = {HEXAHEDRON, 6, 343},
    [96] = {HEXAHEDRON, 7, 512},
    [97] = {HEXAHEDRON, 8, 729},
    [98] = {HEXAHEDRON, 9, 1000},
    [17] = {HEXAHEDRON, 2, 20},
    [99] = {HEXAHEDRON, 3, 32},
    [100] = {HEXAHEDRON, 4, 44},
    [101] = {HEXAHEDRON, 5, 56},
    [2] = {TRIANGLE, 1, 3},
    [9] = {TRIANGLE, 2, 6},
    [21] = {TRIANGLE, 3, 10},
    [23] = {TRIANGLE, 4, 15},
    [25] = {TRIANGLE, 5, 21},
    [20] = {TRIANGLE, 3, 9},
    [22] = {TRIANGLE, 4, 12},
    [24] = {TRIANGLE, 5, 15},
    [4] = {TETRAHEDRON, 1, 4},
    [11] = {TETRAHEDRON, 2, 10},
    [29] = {TETRAHEDRON, 3, 20},
    [30] = {TETRAHEDRON, 4, 35},
    [31] = {TETRAHEDRON, 5, 56},
    [6] = {PRISM, 1, 6},
    [13] = {PRISM, 2, 18},
    [18] = {PRISM, 2, 15},
    [90] = {PRISM, 3, 40},
    [91] = {PRISM, 4, 75},
    [106] = {PRISM, 5, 126},
    [7] = {PYRAMID, 1, 5},
    [14] = {PYRAMID, 2, 14},
    [19] = {PYRAMID, 2, 13},
    [118] = {PYRAMID, 3, 30},
    [119] = {PYRAMID, 4, 55},
    [120] = {PYRAMID, 5, 91},
};

const struct gmsh_type *gmsh_type_of(int64_t number)
{
    return number >= 0 && number < COUNT_OF(types) && types[number].nodes > 0 ? &types[number] : NULL;
}

/* Gmsh lists corners, edges and faces, and then what is inside as an element of an order less by two. A face is listed
 * in the same way. */

static int *add_edge(int *place, int from, int step, int order)
{
    for (int i = 1; i < order; i++)
        *place++ = from + i * step;
    return place;
}

static int *add_quadrilateral(int *place, int first, int along, int across, int order)
{
    for (; order > 0; order -= 2, first += along + across) {
        const int corners[] = {first, first + order * along, first + order * (along + across), first + order * across};
        const int steps[] = {along, across, -along, -across};
        for (int c = 0; c < 4; c++)
            *place++ = corners[c];
        for (int c = 0; c < 4; c++)
            place = add_edge(place, corners[c], steps[c], order);
    }
    if (order == 0)
        *place++ = first;
    return place;
}

static void add_hexahedron(int *place, int full_order)
{
    static const int edges[12][2] = {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3},
                                     {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6}, {6, 7}};
    /* A face's first corner, and the two next to it. */
    static const int faces[6][3] = {{0, 3, 1}, {0, 1, 4}, {0, 4, 3}, {1, 2, 5}, {2, 3, 6}, {4, 5, 7}};
    int steps[8]; /* toward each corner, from the first */
    for (int c = 0; c < 8; c++)
        steps[c] = node_at_corner(full_order, corner_around(c)) / full_order;

    int first = 0;
    int order = full_order;
    for (; order > 0; order -= 2, first += steps[6]) {
        for (int c = 0; c < 8; c++)
            *place++ = first + order * steps[c];
        for (int e = 0; e < 12; e++)
            place = add_edge(place, first + order * steps[edges[e][0]], steps[edges[e][1]] - steps[edges[e][0]], order);
        for (int f = 0; f < 6; f++) {
            const int along = steps[faces[f][1]] - steps[faces[f][0]];
            const int across = steps[faces[f][2]] - steps[faces[f][0]];
            place =
                add_quadrilateral(place, first + order * steps[faces[f][0]] + along + across, along, across, order - 2);
        }
    }
    if (order == 0)
        *place = first;
}

void gmsh_node_places(const struct gmsh_type *type, int *places)
{
    if (type->shape == QUADRILATERAL)
        add_quadrilateral(places, 0, 1, type->order + 1, type->order);
    else
        add_hexahedron(places, type->order);
}
