/* Keeps the potential of the gas's own mass up to date with the state. Without [self_gravity] these do nothing. All are
 * collective. */
#pragma once

#include "poisson/poisson.h"
#include "solver/solver.h"

/* Once the mesh has its backend. */
ashlar_status self_gravity_open(struct solver *solver);

struct poisson_problem self_gravity_problem(const struct config *config, double time);

/* After a stage, whose result stands for this time. A state that is not finite is left for the survey to find. */
ashlar_status self_gravity_follow(struct solver *solver, double time);

/* After any other change of the state or the mesh. A potential that still holds stays as it is, bit for bit. */
ashlar_status self_gravity_renew(struct solver *solver);

/* Before a step, or again before one that is redone. */
ashlar_status self_gravity_begin_step(struct solver *solver, bool is_redone);

/* Not collective. An element's potential, which stays where it is until the next call. */
ashlar_status self_gravity_potential(const struct solver *solver, int32_t element, const double **values);

/* After a step that has failed and was undone: gives the potential the bits that it had at the step's start. */
ashlar_status self_gravity_undo_step(struct solver *solver);
