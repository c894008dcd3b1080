/* The metrics of the batch that is being worked on, unless the mesh is Cartesian. */
#pragma once

#include "cpu/layout/gather.h"

/* A tangent does not vary along its own axis. So each axis has one for each line: [place on the axis after][on the one
 * before], where 2D has only the second. */
POINTWISE void set_tangents(int points, const struct cpu *cpu, int32_t batch, struct metric tangents[][MAX_FACE_NODES])
{
    const scalar *places = OPERATOR(cpu->view.reference_nodes);
    UNROLL
    for (int k = 0; k < DIMENSION; k++)
        for (int after = 0; after < integer_power(points, DIMENSION - 2); after++) {
            const struct line_tangents line = line_tangents_of(straight_map_of(&cpu->view, batch), k, 0, places[after]);
            for (int before = 0; before < points; before++)
                tangents[next_axis(k)][after * points + before] = metric_of(tangent_at(line, 0, places[before]));
        }
}

POINTWISE void set_straight_metrics(int points, const struct cpu *cpu, int32_t batch)
{
    const int nodes = integer_power(points, DIMENSION);
    struct metric tangents[DIMENSION][MAX_FACE_NODES];
    set_tangents(points, cpu, batch, tangents);
    struct metric *restrict metrics = cpu->work.straight_metrics;
    for (int z = 0; z < integer_power(points, DIMENSION - 2); z++)
        for (int y = 0; y < points; y++)
            for (int x = 0; x < points; x++, metrics++) {
                const struct vector along[] = {vector_of(tangents[0][DIMENSION == 2 ? y : y * points + z]),
                                               vector_of(tangents[1][z * points + x]),
                                               vector_of(tangents[DIMENSION - 1][DIMENSION == 2 ? x : x * points + y])};
                UNROLL
                for (int k = 0; k < DIMENSION; k++)
                    metrics[k * nodes] =
                        metric_of(metric_of_tangents(along[next_axis(k)], along[next_axis(next_axis(k))], k));
            }
}

/* Sets cpu->work.metrics. A straight element computes its own even where its batch stores some, so its bits do not
 * depend on the batch. */
NOT_INLINED static void load_metrics(struct cpu *cpu, int32_t batch)
{
    if (cpu->view.cartesian)
        return;
    const struct metric *stored = stored_metrics_of(cpu, batch);
    const mask straight = is_straight(&cpu->view, batch);
    cpu->work.metrics = any_lane(straight) ? cpu->work.straight_metrics : stored;
    if (!any_lane(straight))
        return;
    if (cpu->points == SHORT_LINE)
        set_straight_metrics(SHORT_LINE, cpu, batch);
    else
        set_straight_metrics(cpu->points, cpu, batch);
    if (!stored)
        return;
    struct metric *metrics = cpu->work.straight_metrics;
    for (int i = 0; i < DIMENSION * cpu->nodes; i++)
        for (int m = 0; m < DIMENSION; m++)
            metrics[i].at[m] = choose(straight, metrics[i].at[m], stored[i].at[m]);
}
