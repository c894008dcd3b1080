#pragma once

#include "base/json.h"
#include "cli/arguments.h"

/* Collective. The first fails early if the file of --json could not be written later. */
ashlar_status check_json_file(const struct arguments *arguments);
ashlar_status write_json_file(const struct arguments *arguments, const json_t *value);

/* The part of check_json_file that needs no folder to be there yet. */
ashlar_status check_json_is_harmless(const struct arguments *arguments);
