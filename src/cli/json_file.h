#pragma once

#include "cli/arguments.h"
#include "io/json.h"

/* Collective. The first fails early if the file of --json could not be written later. */
ashlar_status check_json_file(const struct arguments *arguments);
ashlar_status write_json_file(const struct arguments *arguments, const json_t *value);
