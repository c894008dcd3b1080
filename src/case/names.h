/* [define] may use gamma, the potential and the averages, and they may use it. So the names are read anew as each of
 * those becomes known. */
#pragma once

#include "case/config.h"
#include "case/values.h"

/* Until they are known, terms stand in for them that no formula may use. */
struct late_terms {
    bool has_potential;
    int potential;
    int mean_count, means[MOST_AVERAGES];
};

ashlar_status read_names(const struct ini *ini, const struct config *config, const struct late_terms *late,
                         struct scope *scope);

/* Of the extras from EXTRA_NORMAL on. */
extern const char *const surface_names[];

/* Terms for a gas or a mixture of them. The gas constant is per volume. */
struct mixture_terms {
    int density, gas_constant, gamma;
};
struct mixture_terms mixture_terms(struct expressions *graph, const struct config *config);
