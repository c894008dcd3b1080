#include "basis/volume.h"

#include "base/numbers.h"
#include "basis/tensor.h"

void volume_rule_init(struct volume_rule *rule, const struct basis *basis)
{
    double nodes[MAX_VOLUME_POINTS];
    double weights[MAX_VOLUME_POINTS];
    rule->basis_points = basis->points;
    rule->points = divide_up(3 * (basis->points - 1), 2);
    gauss_rule(rule->points, nodes, weights);
    interpolation_matrix(basis->points, basis->nodes, rule->points, nodes, rule->interpolation);
    tensor_weights(3, rule->points, weights, rule->weights);
    tensor_weights(3, basis->points, basis->weights, rule->nodal_weights);
}

double volume_rule_correction(struct volume_rule *rule, const double *gradients, const double *jacobian)
{
    const int nodes = integer_power(rule->basis_points, 3);
    const int count = integer_power(rule->points, 3);
    const double *const matrices[] = {rule->interpolation, rule->interpolation, rule->interpolation};
    for (int entry = 0; entry < 9; entry++)
        tensor_apply(3, rule->points, rule->basis_points, matrices, &gradients[entry * nodes],
                     &rule->gradients[entry * count]);
    double exact = 0;
    for (int i = 0; i < count; i++)
        exact += rule->weights[i] * determinant(3, &rule->gradients[i], count);
    double nodal = 0;
    for (int node = 0; node < nodes; node++)
        nodal += rule->nodal_weights[node] * jacobian[node];

    /* An element that is inverted somewhere keeps its J, and is refused for that. */
    return exact > 0 && nodal > 0 ? exact / nodal : 1;
}
