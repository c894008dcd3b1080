/* `ashlar bench`. It looks inside the library, which the other commands do not. */
#include "bench/bench.h"

#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/json_file.h"
#include "run/simulation.h"

struct bench {
    struct suite suite;
    json_t *rows, *saved;
    bool has_reference, has_mortars, too_large;
    int first_kernel;             /* of the GPU's element kernels, the first that applies to the current case */
    struct fingerprint reference; /* the CPU's, in double precision, for the current case */
};

static ashlar_status check_and_time(struct bench *bench, struct setting setting, bool timed,
                                    ashlar_simulation *simulation)
{
    struct solver *solver = &simulation->solver;
    struct fingerprint print;
    TRY(take_fingerprint(solver, &print));
    if (!bench->has_reference)
        bench->reference = print;
    bench->has_reference = true;
    bench->has_mortars = solver->mesh.global_mortars > 0;
    bench->first_kernel = (int)first_element_kernel(&solver->config);

    const char *name = suite_case_name(&bench->suite, setting);
    const char *variant = setting.on_gpu ? mortar_variant_names[solver->backend->mortar_kernels] : "vector";
    const char *elements = setting.on_gpu ? element_variant_names[solver->backend->element_kernel] : "vector";
    const double distance = fingerprint_distance(&print, &bench->reference);
    if (!(distance <= (setting.single_precision ? 1e-4 : 1e-12)))
        return FAIL(ASHLAR_SYSTEM_ERROR,
                    "%s: the %s kernels of the %s backend, with the element kernel %s, are off by %.2g from the CPU's "
                    "in double precision, so they were not timed",
                    name, variant, solver->placement.kind->name, elements, distance);
    if (!timed)
        return ASHLAR_OK;

    json_auto_t *labels =
        json_pack("{so ss ss ss ss si si sf}", "case", json_text(name), "variant", variant, "element_kernel", elements,
                  "backend", solver->placement.kind->name, "precision", setting.single_precision ? "single" : "double",
                  "degree", solver->config.degree, "block_size", setting.block_size, "error", distance);
    const size_t first = json_array_size(bench->rows);
    const bool whole_run = suite_is_whole_run(&bench->suite, setting);
    ashlar_status status = whole_run ? time_run(simulation, bench->suite.seconds, labels, bench->rows)
                                     : time_kernels(solver, bench->suite.seconds, labels, bench->rows);
    if (status == ASHLAR_OK && !whole_run && solver->config.self_gravity.enabled)
        status = time_poisson(solver, bench->suite.seconds, labels, bench->rows);
    report_rows(bench->rows, first, json_object_get(bench->saved, "rows"));
    return status;
}

static ashlar_status run_setting(struct bench *bench, struct setting setting, bool timed)
{
    ashlar_case *input = NULL;
    ashlar_simulation *simulation = NULL;
    ashlar_status status = agree(MPI_COMM_WORLD, suite_case(&bench->suite, setting, &input));
    if (status == ASHLAR_OK)
        status = simulation_create(MPI_COMM_WORLD, input, NULL, &bench->too_large, &simulation);
    if (status == ASHLAR_OK)
        status = check_and_time(bench, setting, timed, simulation);
    ashlar_destroy(simulation);
    ashlar_case_destroy(input);
    return status;
}

#define EACH(choices, member) \
    for (const int *member = (choices).values; member < (choices).values + (choices).count; member++)

/* Each mortar variant with the first element kernel, and then the other element kernels that apply. */
static ashlar_status run_variants(struct bench *bench, struct setting setting)
{
    const struct suite *suite = &bench->suite;
    setting.element_kernel = suite->element_kernels.values[0];
    EACH (suite->variants, variant)
        if (bench->has_mortars || variant == suite->variants.values || suite->arguments->operand) {
            setting.variant = *variant;
            TRY(run_setting(bench, setting, true));
        }
    const int timed = larger(setting.element_kernel, bench->first_kernel);
    EACH (suite->element_kernels, kernel) {
        setting.element_kernel = *kernel;
        if (*kernel != timed && *kernel >= bench->first_kernel)
            TRY(run_setting(bench, setting, true));
    }
    return ASHLAR_OK;
}

static ashlar_status run_problem(struct bench *bench, const struct setting problem)
{
    const struct suite *suite = &bench->suite;
    bench->has_reference = bench->too_large = false;
    if (!suite->on_cpu || suite->precisions.values[0] != 0)
        TRY(run_setting(bench, problem, false));
    EACH (suite->precisions, single) {
        struct setting setting = problem;
        setting.single_precision = *single;
        if (suite->on_cpu)
            TRY(run_setting(bench, setting, true));
        setting.on_gpu = true;
        EACH (suite->block_sizes, block_size) {
            setting.block_size = *block_size;
            if (suite->on_gpu)
                TRY(run_variants(bench, setting));
        }
    }
    return ASHLAR_OK;
}

/* A size that the user did not ask for is left out where it does not fit. */
static ashlar_status run_if_it_fits(struct bench *bench, struct setting problem)
{
    const ashlar_status status = run_problem(bench, problem);
    if (status == ASHLAR_OK || !bench->too_large || bench->suite.sizes.count > 0)
        return status;
    say("\nLeft out: %s\n", ashlar_error_message());
    return ASHLAR_OK;
}

static ashlar_status load_saved(const char *path, json_t **saved)
{
    json_error_t error;
    *saved = json_load_file(path, 0, &error);
    if (!*saved)
        return BAD_INPUT(path, "cannot read the saved benchmarks: %s", error.text);
    if (!json_is_array(json_object_get(*saved, "rows")))
        return BAD_INPUT(path, "it has no \"rows\"; give a file that 'ashlar bench --json' wrote");
    return ASHLAR_OK;
}

static ashlar_status run_suite(struct bench *bench, const struct arguments *arguments, const json_t *hardware)
{
    TRY(suite_read(arguments, &bench->suite));
    TRY(check_json_file(arguments, true));
    if (arguments->values[OPTION_COMPARE])
        TRY(agree(MPI_COMM_WORLD, load_saved(arguments->values[OPTION_COMPARE], &bench->saved)));
    const json_t *gpu = json_array_get(json_object_get(hardware, "gpus"), 0);
    say("Ashlar %s on %s, %.0f rank(s), %.0f-bit vectors; GPU: %s\n", ashlar_version(), text_at(hardware, "cpu"),
        number_at(hardware, "ranks"), number_at(hardware, "vector_bits"), gpu ? text_at(gpu, "name") : "none");

    EACH (bench->suite.cases, built_in) {
        const struct choices sizes = suite_sizes(&bench->suite, *built_in);
        EACH (bench->suite.degrees, degree)
            EACH (sizes, size)
                TRY(run_if_it_fits(bench, (struct setting){.built_in = *built_in, .size = *size, .degree = *degree}));
    }
    return ASHLAR_OK;
}

ashlar_status command_bench(const struct arguments *arguments)
{
    json_auto_t *result = json_pack("{sos[]}", "hardware", describe_hardware(), "rows");
    struct bench bench = {.rows = json_object_get(result, "rows")};
    const ashlar_status outcome = run_suite(&bench, arguments, json_object_get(result, "hardware"));

    /* What was timed is kept, even if a later setting failed. */
    const ashlar_status written = json_array_size(bench.rows) > 0 ? write_json_file(arguments, result) : ASHLAR_OK;
    json_decref(bench.saved);
    return written != ASHLAR_OK ? written : outcome;
}
