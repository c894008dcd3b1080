/* Means over time, by the trapezoidal rule. Before each step the present joins a field, with the time from the middle
 * of the last step to the middle of the next. Between steps the field is thus half a step behind, and formulas add the
 * pending share of the present themselves. So no output changes a field. */
#pragma once

#include "solver/solver.h"

/* Collective, before any other field is added and before the state is set. */
ashlar_status averages_add_fields(struct solver *solver);

/* Once the state is set. Those that a checkpoint did not hold begin now, or at average.start. */
void averages_begin(struct solver *solver);

/* After a restart whose case has another formula for this one. */
void average_begin_anew(struct solver *solver, int number);

/* A step_observer. If the step is redone, the present's weight shrinks with it. */
ashlar_status averages_before_step(struct solver *solver, double step);

void averages_pending_shares(const struct solver *solver, double shares[MOST_AVERAGES]);
