/* Where the time of the steps goes. */
#pragma once

#include "backend/backend.h"

enum activity {
    ACTIVITY_ELEMENTS,
    ACTIVITY_INTERFACES,
    ACTIVITY_BOUNDARIES,
    ACTIVITY_PROLONG2MORTARS,
    ACTIVITY_MORTAR_FLUX,
    ACTIVITY_HALO,
    ACTIVITY_STEP_SIZE,
    ACTIVITY_GRADIENTS,
    ACTIVITY_SELF_GRAVITY,
    ACTIVITY_COUNT
};

struct profile {
    double setup_seconds, loop_seconds;
    double adapt_seconds; /* part of loop_seconds */
    double longest_step, longest_adaptation;
    double node_stages;             /* the work done in loop_seconds, over all ranks */
    double sampled[ACTIVITY_COUNT]; /* seconds, in those steps that were timed in detail */
    int stamp_count;
    enum activity stamped[MAX_STAMPS]; /* what ended at each stamp */
};

extern const char *const activity_names[ACTIVITY_COUNT];

/* Stamps count between these two, and add to `sampled`. */
void profile_start(struct profile *profile, struct backend *backend);
void profile_finish(struct profile *profile, struct backend *backend);

void profile_stamp(struct profile *profile, struct backend *backend, enum activity ended);
