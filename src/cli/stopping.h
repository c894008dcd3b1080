/* Ending a run early: on a signal, or before its wall time is up. */
#pragma once

#include "base/error.h"

/* Call it first of all, because the wall time counts from here. */
void stopping_start_clock(void);

/* From now on SIGTERM, SIGINT, SIGHUP, SIGXCPU and SIGUSR1 ask for a stop. A second SIGINT ends the process at once. */
void stopping_catch_signals(void);

/* Passes those requests to this simulation, or to none. `wall_seconds` may be infinite. */
void stopping_watch(ashlar_simulation *simulation, double wall_seconds);

ashlar_status parse_wall_time(const char *text, double *seconds);
