/* The symmetries of a square and of a cube. */
#pragma once

#include "base/numbers.h"
#include "tests/support/random.h"

/* The new direction k runs along the old direction axes[k]. */
struct turn {
    int axes[3];
    bool reversed[3];
};

static inline struct turn random_turn(uint64_t *seed, int dimension, bool may_mirror)
{
    struct turn turn = {{0, 1, 2}, {false}};
    bool mirrored = false;
    for (int k = 0; k < dimension; k++) {
        const int other = random_integer(seed, k, dimension - 1);
        const int axis = turn.axes[other];
        turn.axes[other] = turn.axes[k];
        turn.axes[k] = axis;
        turn.reversed[k] = random_integer(seed, 0, 1);
        mirrored ^= (other != k) ^ turn.reversed[k];
    }
    turn.reversed[0] ^= mirrored && !may_mirror;
    return turn;
}

static inline int old_node(struct turn turn, int dimension, int points, int node)
{
    int result = 0;
    for (int k = 0; k < dimension; k++, node /= points)
        result += (turn.reversed[k] ? points - 1 - node % points : node % points) * integer_power(points, turn.axes[k]);
    return result;
}
