/* Paired stages: the members, what they save, and that they change little else. */
#include "tests/support/cases.h"
#include "tests/support/program.h"

#include "backend/paired_members.h"

#include <math.h>

PROGRAM_SUITE(paired);

#define GRADED CASE("paired/graded")
#define SINGLE_RATE_RUN " --set time.integrator=rkc73"

static double evaluations(const json_t *summary) { return number(summary, "element_evaluations"); }

/* One step of du/dt = z u from 1. */
static double amplification(int member, double z)
{
    double value = 1 + 2 * z / 3;
    for (int later = MAX_PAIRED_STAGES - 2; later >= 0; later--) {
        double weights[PAIRED_WEIGHTS];
        paired_weights(later, member, weights);
        value +=
            weights[PAIRED_START] * (1 - value) + (weights[PAIRED_FIRST_CHANGE] + weights[PAIRED_STEP] * value) * z;
    }
    return value;
}

Test(paired_members, each_has_third_order_and_its_reach)
{
    const double at_half_reach[PAIRED_MEMBERS] = {0.2057, 0.0116, -0.1793, -0.1421, -0.0747, -0.1218, -0.1905, -0.2706};
    for (int member = 0; member < PAIRED_MEMBERS; member++) {
        const double reach = paired_members[member].real_axis_limit;
        cr_expect_float_eq(amplification(member, -reach / 2), at_half_reach[member], 1e-4);
        cr_expect_float_eq(amplification(member, -0.01), exp(-0.01), 1e-8 / 23);
        for (int i = 1; i <= 1000; i++)
            cr_assert_lt(fabs(amplification(member, -reach * i / 1000)), 1);
    }
}

/* The values are those of a single rate with short steps. */
Test(paired, a_wall_layer_takes_a_quarter_of_the_evaluations)
{
    const json_t *layer = run_cpu(1, CASE("paired/stokes_layer"));
    cr_expect_leq(evaluations(layer), 1311072.0 / 4);
    cr_expect_float_eq(number(json_object_get(json_object_get(layer, "surfaces"), "ymin"), "shear"), -0.00342679937,
                       5e-7);
    cr_expect_float_eq(number(json_object_get(json_object_get(layer, "probes"), "layer"), "vx"), -0.0137673794, 1e-7);
    cr_expect_float_eq(entry(layer, "totals", 0), entry(layer, "totals_start", 0), 1e-12);
}

Test(paired, a_vortex_keeps_its_error_across_levels)
{
    const json_t *paired = run_cpu(1, CASE("paired/refined_vortex"));
    const json_t *single = run_cpu(1, CASE("paired/refined_vortex") SINGLE_RATE_RUN);
    cr_expect_leq(evaluations(paired), evaluations(single) / 3.5);
    cr_expect_leq(entry(paired, "l2", 0), 1.01 * entry(single, "l2", 0));
    const double swirl = 2 / M_PI * exp((1 - 0.4 * 0.4 - 0.05 * 0.05) / 2); /* of the exact vortex, at the probe */
    cr_expect_float_eq(number(json_object_get(json_object_get(paired, "probes"), "core"), "rho"),
                       pow(1 - swirl * swirl / 7, 2.5), 2e-5);
    for (size_t v = 0; v < 4; v++)
        cr_expect_float_eq(entry(paired, "totals", v), entry(paired, "totals_start", v), 3e-10);
}

Test(paired, a_strong_shock_crosses_the_members)
{
    const char *run = CASE("paired/shock_through_thin_cells") " --set analysis.errors=yes";
    const json_t *paired = run_cpu(1, "%s", run);
    const json_t *single = run_cpu(1, "%s" SINGLE_RATE_RUN, run);
    cr_expect_leq(evaluations(paired), evaluations(single) / 2);
    cr_expect_leq(integral(paired, "error"), 1.03 * integral(single, "error"));
    cr_expect_leq(integral(paired, "wake"), 1.05 * integral(single, "wake"));
    cr_expect_eq(number(paired, "added_mass"), 0);
    cr_expect_leq(
        run_distance(run_cpu(1, "%s" STEPS(5), with_state(run)), run_emulated("", 2, "%s" STEPS(5), with_state(run))),
        1e-9);
}

static void expect_as_with_one_rate(const char *arguments)
{
    const json_t *paired = run_cpu(1, GRADED " %s", arguments);
    const json_t *single = run_cpu(1, GRADED " %s" SINGLE_RATE_RUN, arguments);
    const json_t *start = run_cpu(1, GRADED " %s" STEPS(0), arguments);
    cr_expect_leq(evaluations(paired), evaluations(single) / 1.5, "%s", arguments);
    cr_expect_float_eq(integral(paired, "moment"), integral(single, "moment"), 1e-6, "%s", arguments);
    cr_expect_float_eq(integral(paired, "dye_mass"), integral(start, "dye_mass"), 1e-13, "%s", arguments);
}

Test(paired, tracers_and_gravity_keep_their_results)
{
    expect_as_with_one_rate("");
    expect_as_with_one_rate("--set equations.potential=0.1*y --set scheme.degree=5");
}

Test(paired, so_does_a_field) { expect_as_with_one_rate("--set equations.type=mhd --set initial.bx=0.3"); }

Test(paired, ranks_restarts_and_backends_give_one_result)
{
    const char *run = GRADED " --set time.end=1 --set analysis.errors=yes" STEPS(3);
    const json_t *plain = run_cpu(1, "%s", with_state(run));
    run_cpu(2, "%s --output half" STEPS(1), run);
    const json_t *continued = run_cpu(3, "%s --restart half", run);
    cr_expect_str_eq(text(continued, "checksum"), text(plain, "checksum"));
    cr_expect_eq(evaluations(continued), evaluations(plain));

    const json_t *device = run_emulated("", 1, "%s", with_state(run));
    cr_expect_eq(evaluations(device), evaluations(plain));
    cr_expect_leq(run_distance(plain, device), 1e-11);
    cr_expect_str_eq(text(run_emulated("ASHLAR_EXECUTOR_RACES=0", 3, "%s", run), "checksum"), text(device, "checksum"));
}

Test(paired, the_step_is_stable_at_every_degree_and_viscosity)
{
    for (int degree = 1; degree <= 9; degree += 2)
        for (const char *const *viscosity = WORDS("1e-5", "0.002", "0.1"); *viscosity; viscosity++) {
            const json_t *summary =
                run_cpu(1, GRADED " --set scheme.degree=%d --set equations.viscosity=%s --set time.end=1e9" STEPS(25),
                        degree, *viscosity);
            cr_expect_eq(number(summary, "rejected_steps"), 0, "degree %d, viscosity %s", degree, *viscosity);
            cr_expect_leq(number(summary, "speed_max"), 0.6, "degree %d, viscosity %s", degree, *viscosity);
        }
}

Test(paired, a_partition_by_members_changes_no_bit)
{
    const char *run = GRADED " --set mesh.cells=4,64 --set refine.where=0 --set average.mean=p" STEPS(2);
    cr_expect_str_eq(text(run_cpu(3, "%s", run), "checksum"), text(run_cpu(1, "%s", run), "checksum"));
}

Test(paired, single_precision_loses_little)
{
    cr_expect_float_eq(integral(run_cpu(1, GRADED " --precision single"), "moment"),
                       integral(run_cpu(1, GRADED), "moment"), 1e-5);
}

/* The cells there are large, and would take the shortest member. */
Test(paired, a_fast_boundary_counts_in_its_own_elements)
{
    const json_t *jet = run_cpu(1, GRADED " --set boundary.ymax.type=state --set boundary.ymax.vy=-40" STEPS(1));
    cr_expect_gt(evaluations(jet) / (1 + number(jet, "rejected_steps")), evaluations(run_cpu(1, GRADED STEPS(1))));
    cr_expect_leq(number(jet, "speed_max"), 42);
}

/* The thin cells allow paired steps that are longer than the source's period. */
Test(paired, a_quick_source_is_followed)
{
    const json_t *driven = run_cpu(1, GRADED " --set 'source.mx=10*cos(2000*t)' --set time.end=0.02");
    cr_expect_float_eq(entry(driven, "totals", 1) - entry(driven, "totals_start", 1), sin(40) / 200, 2e-4);
}

Test(paired, a_quick_source_redoes_few_steps_and_costs_no_more_than_one_rate)
{
    for (int frequency = 200; frequency <= 2000; frequency *= 10) {
        const char *run = format_text(GRADED " --set 'source.mx=10*cos(%d*t)' --set time.end=0.1", frequency);
        const json_t *driven = run_cpu(1, "%s", run);
        cr_expect_leq(number(driven, "rejected_steps"), 0.1 * number(driven, "steps"), "%s", run);
        cr_expect_leq(evaluations(driven), 1.05 * evaluations(run_cpu(1, "%s --set time.integrator=ck45", run)), "%s",
                      run);
        run_cpu(1, "%s --output a --overwrite" STEPS(41), run);
        cr_expect_str_eq(text(run_cpu(2, "%s --restart a", run), "checksum"), text(driven, "checksum"));
    }
}

Test(paired, a_gpu_launches_the_active_elements_or_keeps_one_rate)
{
    const char *run = CASE("paired/refined_vortex") STEPS(1);
    const double elements = 460;
    const json_t *paired = run_emulated("ASHLAR_EXECUTOR_COUNTS=paired.counts", 1, "%s", run);
    const json_t *idle =
        run_emulated("ASHLAR_EXECUTOR_COUNTS=single.counts ASHLAR_EXECUTOR_KILOHERTZ=100000000", 1, "%s", run);
    cr_expect_eq(evaluations(idle), 5 * elements);
    cr_expect_geq(number(paired, "time"), 4 * number(idle, "time"));
    const char *files[] = {"paired.counts", "single.counts"};
    double sectors[2];
    for (int i = 0; i < 2; i++)
        sectors[i] =
            number(json_object_get(json_object_get(read_json(files[i]), "kernels"), "update_lines"), "sectors");
    cr_expect_leq(sectors[0] / evaluations(paired), 1.6 * sectors[1] / evaluations(idle));
}
