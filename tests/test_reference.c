/* The reference cases, whose expected errors come from other codes. */
#include "tests/support/cases.h"
#include "tests/support/program.h"

#include "base/words.h"

#include <math.h>

PROGRAM_SUITE(reference);
PROGRAM_SUITE(reference_emulated);

#define CASE_PATH SOURCE_DIR "/tests/reference/cases/%s.ini"

static json_t *expected_values(void)
{
    json_t *all = read_json(SOURCE_DIR "/tests/reference/expected.json");
    cr_assert_geq(json_object_size(all), 22);
    return all;
}

static void expect_norm(const char *name, const json_t *found, const json_t *wanted, const char *norm, double absolute,
                        double relative)
{
    cr_assert_eq(length(found, norm), length(wanted, norm), "%s", name);
    for (size_t v = 0; v < length(wanted, norm); v++)
        cr_expect_leq(fabs(entry(found, norm, v) - entry(wanted, norm, v)),
                      absolute + relative * entry(wanted, norm, v), "%s: %s[%zu] is %.17g, not %.17g", name, norm, v,
                      entry(found, norm, v), entry(wanted, norm, v));
}

static void check_all(int ranks)
{
    const char *name = NULL;
    json_t *wanted = NULL;
    json_t *all = expected_values();
    json_object_foreach (all, name, wanted) {
        const json_t *found = run_cpu(ranks, CASE_PATH, name);
        cr_expect_eq(number(found, "elements"), number(wanted, "elements"), "%s", name);
        cr_expect_eq(number(found, "ranks"), ranks);
        expect_norm(name, found, wanted, "l2", 1e-11, 1e-8);
        expect_norm(name, found, wanted, "linf", 1e-11, 1e-8);
    }
}

Test(reference, one_rank) { check_all(1); }
Test(reference, three_ranks) { check_all(3); }

static void expect_close_in_single(const char *name, const json_t *single, const json_t *in_double)
{
    cr_expect_str_eq(text(single, "precision"), "single");
    for (size_t v = 0; v < length(in_double, "l2"); v++) {
        const double difference = fabs(entry(single, "l2", v) - entry(in_double, "l2", v));
        cr_expect_leq(difference, fmax(1e-4, 1e-3 * entry(in_double, "l2", v)), "%s: l2[%zu] is off by %g", name, v,
                      difference);
    }
}

Test(reference, single_precision)
{
    const char *name = NULL;
    json_t *wanted = NULL;
    json_t *all = expected_values();
    json_object_foreach (all, name, wanted)
        if (strcmp(text(wanted, "group"), "core") == 0)
            expect_close_in_single(name, run_cpu(1, CASE_PATH " --precision single", name), wanted);
}

Test(reference_emulated, agrees_with_the_cpu)
{
    const char *name = NULL;
    json_t *wanted = NULL;
    json_t *all = expected_values();
    json_object_foreach (all, name, wanted) {
        const json_t *cpu = run_cpu(1, "%s", with_state(format_text(CASE_PATH STEPS(3), name)));
        const double distance =
            run_distance(cpu, run_emulated("", 1, "%s", with_state(format_text(CASE_PATH STEPS(3), name))));
        cr_expect_leq(distance, 1e-12, "%s differs by %g", name, distance);
        if (strcmp(text(wanted, "group"), "core") == 0)
            expect_close_in_single(
                name, run_emulated("ASHLAR_EXECUTOR_RACES=0", 1, CASE_PATH STEPS(3) " --precision single", name), cpu);
    }
}

Test(reference_emulated, the_mortar_examples_give_the_reference_errors)
{
    for (const char *const *name = WORDS("euler_mortar_3d", "mhd_mortar_3d"); *name; name++) {
        const json_t *found = run_emulated("ASHLAR_EXECUTOR_RACES=0", 1, EXAMPLE("%s"), *name);
        cr_expect_str_eq(text(found, "mortar_kernels"), "cooperative");
        for (const char *const *norm = WORDS("l2", "linf"); *norm; norm++)
            expect_norm(*name, found, json_object_get(expected_values(), *name), *norm, 1e-11, 1e-8);
    }
}
