/* The lists from which ParaView takes the snapshots and their times. The first rank writes them. */
#pragma once

#include "run/folder.h"

/* Lists those of the frames at `times` that are in the folder. */
ashlar_status series_write(struct folder *folder, const struct config *config, const json_t *times);

/* Adds the last of those frames, in a time that does not grow with their number. */
ashlar_status series_extend(struct folder *folder, const struct config *config, const json_t *times);
