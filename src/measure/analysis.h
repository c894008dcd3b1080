/* Integrals, extrema and errors of the current state, over all ranks. They are computed in double precision. */
#pragma once

#include "solver/solver.h"

enum { ANALYSE_ERRORS = 1, ANALYSE_ENTROPY_RATE = 2, ANALYSE_GAS = 4, ANALYSE_CHECKSUM = 8 };

struct analysis {
    double volume;
    double totals[MAX_VARIABLES];
    double kinetic_energy, entropy, entropy_rate;
    double density_min, pressure_min, speed_max;
    bool has_field;
    double div_b;
    double l2[MAX_VARIABLES], linf[MAX_VARIABLES];
    uint64_t checksum;
};

/* Collective. The volume and the totals are always computed; `parts` asks for more. */
ashlar_status analyse(struct solver *solver, unsigned parts, struct analysis *result);

/* Collective. Takes the state's totals for those at the start. */
ashlar_status note_totals(struct solver *solver);
