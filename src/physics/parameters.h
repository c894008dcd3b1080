#pragma once

#include <stdbool.h>

enum { MAX_VARIABLES = 9, MAX_GASES = 4 };

/* The viscous flux at a node takes the room of this many states. */
enum { STRESS_LAYERS = 2 };

enum boundary_type { BOUNDARY_STATE, BOUNDARY_SLIP_WALL, BOUNDARY_OUTFLOW, BOUNDARY_NO_SLIP_WALL };

static inline bool is_wall(enum boundary_type type)
{
    return type == BOUNDARY_SLIP_WALL || type == BOUNDARY_NO_SLIP_WALL;
}

/* The numbers in the equations. */
struct parameters {
    double gamma[MAX_GASES], gas_constant[MAX_GASES];
    double viscosity, prandtl;
    double lmars_speed;
    double cleaning_speed; /* of MHD's divergence cleaning; set anew for every step */
    double velocity[3];    /* of advection */
};

/* How roughness becomes the finite-volume share alpha. */
struct blending {
    double alpha_min, alpha_max;
    bool smooth;
};

struct limiter {
    bool enabled;
    double density, pressure; /* the floors, or 0 */
    double round_off;
};
