#include "measure/probes.h"

struct lattice lattice_of(const struct line_config *line)
{
    struct lattice lattice = {.counts = {line->points, 1}};
    for (int m = 0; m < 3; m++) {
        lattice.origin[m] = line->from[m];
        lattice.steps[0][m] = line->points > 1 ? (line->to[m] - line->from[m]) / (line->points - 1) : 0;
    }
    return lattice;
}

ashlar_status sample_line(struct solver *solver, const struct line_config *line, struct pool *scratch,
                          struct samples *samples)
{
    const struct lattice lattice = lattice_of(line);
    TRY(sample_lattice(solver, &lattice, solver->config.output.variables, scratch, samples));
    for (int point = 0; point < samples->count; point++)
        if (samples->owners[point] != NO_OWNER)
            return ASHLAR_OK;
    return BAD_INPUT(line->origin, "the %s '%s' lies outside the mesh; move it inside",
                     line->points > 1 ? "line" : "probe", line->name);
}

ashlar_status probes_check(struct solver *solver)
{
    const struct output_config *output = &solver->config.output;
    for (int i = 0; i < output->probe_count + output->line_count; i++) {
        SCRATCH(scratch);
        struct samples samples;
        TRY(sample_line(solver, i < output->probe_count ? &output->probes[i] : &output->lines[i - output->probe_count],
                        scratch, &samples));
    }
    return ASHLAR_OK;
}

ashlar_status probes_measure(struct solver *solver, json_t *probes)
{
    const struct config *config = &solver->config;
    for (int i = 0; i < config->output.probe_count; i++) {
        SCRATCH(scratch);
        struct samples samples;
        TRY(sample_line(solver, &config->output.probes[i], scratch, &samples));
        json_t *probe = json_object();
        for (int v = 0; v < samples.fields; v++)
            json_object_set_new(probe, config->output.variables.list[v].name, json_finite(samples.values[v]));
        json_object_set_new(probes, config->output.probes[i].name, probe);
    }
    return ASHLAR_OK;
}
