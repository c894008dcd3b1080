/* The case's [integral.NAME] sections. */
#pragma once

#include "solver/solver.h"

/* Collective. Adds {NAME: value} to an object. */
ashlar_status integrals_measure(struct solver *solver, double volume, json_t *integrals);
