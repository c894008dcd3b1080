/* The library's JSON, laid out for people. */
#pragma once

#include "base/json.h"

void print_setup(const json_t *setup);
void print_summary(const json_t *summary);
void print_convergence(const json_t *study);
void print_build_info(const json_t *info);

/* A summary's integrals and surfaces, by their names in the history. */
json_t *measures_of(const json_t *summary);
