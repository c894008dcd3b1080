#include "measure/probes.h"

#include "base/ranks.h"
#include "io/csv.h"
#include "measure/sampling.h"

static struct lattice lattice_of(const struct line_config *line)
{
    struct lattice lattice = {.counts = {line->points, 1}};
    for (int m = 0; m < 3; m++) {
        lattice.origin[m] = line->from[m];
        lattice.steps[0][m] = line->points > 1 ? (line->to[m] - line->from[m]) / (line->points - 1) : 0;
    }
    return lattice;
}

static ashlar_status sample_line(ashlar_simulation *simulation, const struct line_config *line, struct pool *scratch,
                                 struct samples *samples)
{
    const struct lattice lattice = lattice_of(line);
    TRY(sample_lattice(simulation, &lattice, NULL, scratch, samples));
    for (int point = 0; point < samples->count; point++)
        if (samples->owners[point] != NO_OWNER)
            return ASHLAR_OK;
    return BAD_INPUT(line->origin, "the %s '%s' lies outside the mesh; move it inside",
                     line->points > 1 ? "line" : "probe", line->name);
}

ashlar_status probes_check(ashlar_simulation *simulation)
{
    const struct output_config *output = &simulation->config.output;
    ashlar_status status = ASHLAR_OK;
    for (int i = 0; i < output->probe_count + output->line_count && status == ASHLAR_OK; i++) {
        struct pool scratch = {0};
        struct samples samples;
        status = sample_line(simulation,
                             i < output->probe_count ? &output->probes[i] : &output->lines[i - output->probe_count],
                             &scratch, &samples);
        pool_free(&scratch);
    }
    return status;
}

ashlar_status probes_measure(ashlar_simulation *simulation, json_t *probes)
{
    const struct config *config = &simulation->config;
    ashlar_status status = ASHLAR_OK;
    for (int i = 0; i < config->output.probe_count && status == ASHLAR_OK; i++) {
        struct pool scratch = {0};
        struct samples samples;
        json_t *probe = json_object();
        status = sample_line(simulation, &config->output.probes[i], &scratch, &samples);
        for (int v = 0; status == ASHLAR_OK && v < samples.fields; v++)
            json_object_set_new(probe, config->equations->primitive_names[v], json_finite(samples.values[v]));
        json_object_set_new(probes, config->output.probes[i].name, probe);
        pool_free(&scratch);
    }
    return status;
}

static ashlar_status write_samples(const struct equations *equations, const struct line_config *line,
                                   const struct samples *samples, const char *path)
{
    FILE *file = NULL;
    TRY(open_partial(path, &file));
    fputs(equations->dimension == 2 ? "x,y" : "x,y,z", file);
    for (int v = 0; v < samples->fields; v++)
        fprintf(file, ",%s", equations->primitive_names[v]);

    const struct lattice lattice = lattice_of(line);
    for (int point = 0; point < samples->count; point++) {
        double position[3];
        lattice_point(&lattice, point, 0, position);
        for (int m = 0; m < equations->dimension; m++)
            csv_put(file, m ? ',' : '\n', position[m]);
        for (int v = 0; v < samples->fields; v++)
            csv_put(file, ',', samples->values[point * samples->fields + v]);
    }
    fputc('\n', file);
    return close_partial(path, file, KEEP_EARLIER);
}

ashlar_status line_write(ashlar_simulation *simulation, const struct line_config *line, const char *path)
{
    struct pool scratch = {0};
    struct samples samples;
    ashlar_status status = sample_line(simulation, line, &scratch, &samples);
    if (status == ASHLAR_OK && rank_of(simulation->comm) == 0)
        status = write_samples(simulation->config.equations, line, &samples, path);
    pool_free(&scratch);
    return agree(simulation->comm, status);
}
