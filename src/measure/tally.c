#include "measure/tally.h"

static bool is_extreme(enum reduction reduction) { return reduction == LEAST || reduction == LARGEST; }

void tally_add_part(struct tally *tally, enum reduction reduction, long double part)
{
    if (!is_extreme(reduction))
        tally->sum += part;
    else if (!(part <= tally->largest))
        tally->largest = isnan(part) ? INFINITY : part;
}

void tally_add_element(struct tally *tally, enum reduction reduction, const struct mesh *mesh,
                       const struct shape *shape, const double *values)
{
    long double sum = 0;
    for (int node = 0; node < mesh->nodes; node++)
        if (is_extreme(reduction))
            tally_add_part(tally, reduction, reduction == LEAST ? -values[node] : values[node]);
        else
            sum += mesh->node_weights[node] * shape->jacobian[node] * values[node] *
                   (reduction == L2_NORM ? values[node] : 1);
    tally->sum += sum;
}

void tallies_join(MPI_Comm comm, int count, struct tally *tallies)
{
    enum { AT_ONCE = 64 };
    for (struct tally *some = tallies; some < tallies + count; some += AT_ONCE) {
        const int taken = tallies + count - some < AT_ONCE ? (int)(tallies + count - some) : AT_ONCE;
        struct tally sums[AT_ONCE];
        MPI_Allreduce(some, sums, 2 * taken, MPI_LONG_DOUBLE, MPI_SUM, comm);
        MPI_Allreduce(MPI_IN_PLACE, some, 2 * taken, MPI_LONG_DOUBLE, MPI_MAX, comm);
        for (int i = 0; i < taken; i++)
            some[i].sum = sums[i].sum;
    }
}

double tally_result(struct tally tally, enum reduction reduction, double volume)
{
    const long double results[] = {[INTEGRAL] = tally.sum,
                                   [MEAN] = tally.sum / volume,
                                   [L2_NORM] = sqrtl(tally.sum / volume),
                                   [LEAST] = -tally.largest,
                                   [LARGEST] = tally.largest};
    return (double)results[reduction];
}
