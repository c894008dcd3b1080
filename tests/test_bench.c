/* `ashlar bench` as a tool. No test here depends on how long anything takes. */
#include "tests/support/program.h"

#include "base/words.h"

PROGRAM_SUITE(bench);

#define SMALL " bench --sizes 4 --seconds 0 --json b.json"

static int rows_with(const char *key, const char *value)
{
    const json_t *rows = json_object_get(read_json("b.json"), "rows");
    int count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        count += strcmp(text(json_array_get(rows, i), key), value) == 0;
    return count;
}

Test(bench, rows_are_whole_and_compare_with_saved_ones)
{
    cr_assert_eq(shell(CPU SMALL " --cases euler,mhd --backend cpu && mv b.json saved.json").status, 0);
    const struct outcome outcome =
        shell("%s " CPU SMALL " --cases euler,mhd --backend cpu --compare saved.json", launcher(2));
    cr_assert(outcome.status == 0 && strstr(outcome.output, "x saved"), "%s", outcome.errors);
    for (const char *const *kernel = WORDS("volume", "interface", "prolong2mortars", "mortar_flux", "stage", "copy");
         *kernel; kernel++)
        cr_expect_eq(rows_with("kernel", *kernel), 4);

    const json_t *rows = json_object_get(read_json("b.json"), "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const json_t *saved = json_array_get(json_object_get(read_json("saved.json"), "rows"), i);
        const double median = number(row, "median_us");
        cr_expect(number(row, "nodes") == 7680 && number(row, "samples") == 5 && number(row, "stddev_us") >= 0);
        cr_expect(number(row, "min_us") <= median && median <= number(row, "max_us") && number(row, "gb_per_s") > 0);
        cr_expect_float_eq(number(row, "ns_per_node") * 7.68 / median, 1, 1e-12);
        cr_expect_float_eq(number(row, "speed_up_over_saved") * median / number(saved, "median_us"), 1, 1e-12);
    }
}

Test(bench, the_executor_is_never_called_a_gpu)
{
    const struct outcome outcome = shell(EMULATED SMALL " --cases mhd --degrees 2 --precision double --block-sizes 64");
    cr_assert_eq(outcome.status, 0, "%s", outcome.errors);
    cr_expect_eq(occurrences(outcome.output, "NOT a GPU's"), 4);
    cr_expect(rows_with("backend", "cuda") == 0 && rows_with("variant", "block") == 7 &&
              rows_with("variant", "fused") == 5);
}

Test(bench, a_wrong_kernel_is_not_timed)
{
    expect_failure(
        shell("ASHLAR_EXECUTOR_RACES=0 ASHLAR_EXECUTOR_DROP=grid " EMULATED SMALL " --cases euler --precision double"),
        1, "the cooperative kernels");
    cr_expect(rows_with("variant", "split") > 0 && rows_with("variant", "cooperative") == 0);
}

Test(bench, a_case_file_and_wrong_options)
{
    cr_expect_eq(shell(CPU " bench " REFERENCE("euler_free_stream_3d") " --seconds 0 --backend cpu").status, 0);
    expect_failure(shell(CPU " bench --cases eular"), 2, "did you mean 'euler'?");
    expect_failure(shell(CPU " bench --sizes 4,x"), 2, "is 'x'; it must be a whole number");
    expect_failure(shell(CPU " bench --compare absent.json"), 2, "cannot read the saved");
}

Test(bench, viscous_flow_and_atmospheres)
{
    const struct outcome outcome = shell(EMULATED SMALL " --cases navier_stokes,atmosphere,atmosphere_3_gases "
                                                        "--precision double --variants block --element-kernels whole");
    cr_assert_eq(outcome.status, 0, "%s", outcome.errors);
    cr_expect(rows_with("kernel", "gradients") == 2 && rows_with("kernel", "stage") == 6);
}

Test(bench, each_element_kernel_that_applies_is_timed_once)
{
    succeed(shell(EMULATED SMALL " --cases euler --precision double --variants block"));
    cr_expect(rows_with("element_kernel", "whole") == 6 && rows_with("element_kernel", "lines") == 7 &&
              rows_with("element_kernel", "nodes") == 7);
    succeed(shell(EMULATED SMALL " --cases euler --precision double --variants block --set scheme.surface_flux=hll"));
    cr_expect(rows_with("element_kernel", "whole") == 0 && rows_with("element_kernel", "lines") == 7);
}

Test(bench, whole_runs)
{
    succeed(shell("%s " CPU SMALL " --cases history,integrals,averages,shocks,adaptation --backend cpu", launcher(2)));
    cr_expect(rows_with("kernel", "run") == 10 && rows_with("kernel", "stage") == 0);
    cr_expect_gt(number(json_array_get(json_object_get(read_json("b.json"), "rows"), 5), "ns_per_node"), 0);
}
