#include "basis/inverse.h"

#include "base/numbers.h"
#include "basis/tensor.h"

#include <math.h>
#include <string.h>

enum { NEWTON_STEPS = 30 };

/* values[k][0] are the Lagrange polynomials along direction k, and values[k][1] their slopes. In 2D the third
 * direction has one polynomial, which is 1. */
static void lagrange_rows(int dimension, const struct basis *basis, const double reference[3],
                          double values[3][2][MAX_POINTS])
{
    values[2][0][0] = 1;
    values[2][1][0] = 0;
    for (int k = 0; k < dimension; k++) {
        interpolation_matrix(basis->points, basis->nodes, 1, &reference[k], values[k][0]);
        for (int j = 0; j < basis->points; j++) {
            values[k][1][j] = 0;
            for (int i = 0; i < basis->points; i++)
                values[k][1][j] += values[k][0][i] * basis->derivative[i * basis->points + j];
        }
    }
}

void nodal_weights(int dimension, const struct basis *basis, const double reference[3], double *weights)
{
    const int points = basis->points;
    double rows[3][2][MAX_POINTS] = {{{0}}};
    lagrange_rows(dimension, basis, reference, rows);
    for (int line = 0; line < integer_power(points, dimension - 1); line++)
        for (int i = 0; i < points; i++)
            *weights++ = rows[0][0][i] * rows[1][0][line % points] * rows[2][0][line / points];
}

/* columns[k] becomes the position's derivative along direction k, and columns[3] what the position misses by. */
static void linearise(int dimension, const struct basis *basis, const double *coordinates, const double position[3],
                      const double reference[3], double columns[4][3])
{
    const int points = basis->points;
    double rows[3][2][MAX_POINTS] = {{{0}}};
    lagrange_rows(dimension, basis, reference, rows);
    columns[2][2] = dimension == 2;
    for (int m = 0; m < dimension; m++)
        for (int line = 0; line < integer_power(points, dimension - 1); line++) {
            double value = 0;
            double slope = 0;
            for (int i = 0; i < points; i++) {
                const double offset =
                    coordinates[m * integer_power(points, dimension) + line * points + i] - position[m];
                value += rows[0][0][i] * offset;
                slope += rows[0][1][i] * offset;
            }
            const int j = line % points;
            const int k = line / points;
            columns[0][m] += slope * rows[1][0][j] * rows[2][0][k];
            columns[1][m] += value * rows[1][1][j] * rows[2][0][k];
            columns[2][m] += value * rows[1][0][j] * rows[2][1][k];
            columns[3][m] += value * rows[1][0][j] * rows[2][0][k];
        }
}

/* Cramer's rule, for one unknown. */
static double solve_for(int k, double columns[4][3])
{
    double replaced[3][3];
    memcpy(replaced, columns, sizeof replaced);
    memcpy(replaced[k], columns[3], sizeof replaced[k]);
    return determinant(3, (const double *)replaced, 1) / determinant(3, (const double *)columns, 1);
}

/* Newton's method, held near the element, where its map does not fold. */
bool invert_map(int dimension, const struct basis *basis, const double *coordinates, const double position[3],
                double reference[3])
{
    for (int step = 0; step < NEWTON_STEPS; step++) {
        double columns[4][3] = {{0}};
        linearise(dimension, basis, coordinates, position, reference, columns);
        double wanted = 0;
        double moved = 0;
        for (int k = 0; k < dimension; k++) {
            const double change = -solve_for(k, columns);
            const double next = fmax(-1.01, fmin(1.01, reference[k] + change));
            wanted += fabs(change);
            moved += fabs(next - reference[k]);
            reference[k] = next;
        }
        if (wanted < 1e-8 || moved < 1e-3 * wanted)
            return wanted < 1e-8;
    }
    return false;
}
