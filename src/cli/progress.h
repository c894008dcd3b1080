/* Progress with the time left: a bar on a terminal, and plain lines in a log. */
#pragma once

#include "base/json.h"

struct progress {
    double end, max_steps;
    double started, start_share;
    double shown, shown_share; /* when, and how far along, the latest line was printed */
    bool on_terminal;
};

struct progress progress_start(const ashlar_simulation *simulation, const json_t *setup);
void progress_update(struct progress *progress, const ashlar_simulation *simulation);
void progress_finish(const struct progress *progress);
