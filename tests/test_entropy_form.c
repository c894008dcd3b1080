/* equations.thermodynamics = entropy */
#include "tests/support/cases.h"
#include "tests/support/everywhere.h"

#include "base/words.h"

#include <math.h>

PROGRAM_SUITE(entropy_form);

#define ONE_GAS(rho) "[initial]\nrho = " rho "\n[equations]\ntype = euler\nthermodynamics = entropy\n"
#define THREE_GASES(rho)                                                                                             \
    "[initial]\nrho1 = 0.5*(" rho ")\nrho2 = 0.25*(" rho ")\nrho3 = 0.25*(" rho ")\n[equations]\ntype = multi_gas\n" \
    "thermodynamics = entropy\ngamma = 1.4, 5/3, 1.3\ngas_constant = 1, 1.5, 0.5\n"
#define WALLS "[boundary]\ntype = slip_wall\n"

Test(entropy_form, an_isothermal_atmosphere_rests_through_mortars)
{
    for (const char *const *gas = WORDS(ONE_GAS("exp(-y)"), THREE_GASES("exp(-y)")); *gas; gas++)
        for (const char *const *box = WORDS(BENT_BOX_2D, BENT_BOX_3D); *box; box++) {
            write_file("case.ini",
                       format_text("%s%spotential = y\n[initial]\np = exp(-y)\n" WALLS SIX_STEPS, *box, *gas));
            cr_expect_leq(number(run_cpu(1, "case.ini"), "speed_max"), 1e-13, "%s", *gas);
        }
}

Test(entropy_form, total_energy_is_conserved_to_the_time_error)
{
    for (const char *const *gas = WORDS(ONE_GAS("1 + 0.3*sin(2*pi*x)"), THREE_GASES("1 + 0.3*sin(2*pi*x)")); *gas;
         gas++) {
        write_file("case.ini",
                   format_text("%s[mesh]\ntype = box\nmin = 0, 0\nmax = 1, 1\ncells = 3, 3\nperiodic = x, y\n"
                               "[initial]\np = 1 + 0.3*cos(2*pi*(x + y))\nvx = 0.3*sin(2*pi*y)\n[scheme]\nsurface_flux "
                               "= tec\n[time]\nend = 0.2\n",
                               *gas));
        const double first = number(run_cpu(1, "case.ini" STEPS(0)), "total_energy");
        const double coarse = number(run_cpu(1, "case.ini --set time.dt=0.01"), "total_energy") - first;
        const double fine = number(run_cpu(1, "case.ini --set time.dt=0.0025"), "total_energy") - first;
        cr_expect(fabs(coarse) < 1e-5 && fabs(fine) < fabs(coarse) / 100, "%g, %g", coarse, fine);
    }
}

Test(entropy_form, the_bubble_rises_alike_in_both_forms)
{
    const char *run = EXAMPLE("thermal_bubble_2d") " --set refine.plume.times=1 --set time.end=100";
    const double ratio = number(run_cpu(1, "%s --set equations.thermodynamics=entropy", run), "kinetic_energy") /
                         number(run_cpu(1, "%s", run), "kinetic_energy");
    cr_expect_float_eq(ratio, 1, 2e-3, "%g", ratio);
}

/* The new small elements undershoot beside the dense gas. */
Test(entropy_form, a_limited_node_keeps_a_bounded_speed)
{
    write_file(
        "case.ini",
        BENT_BOX_2D ONE_GAS("1e-3 + (1 + tanh(20*(x - 0.6)))/2") "[initial]\np = 1e-4\nvy = 0.1*y^2\n" WALLS SIX_STEPS);
    const json_t *found =
        run_cpu(1, "case.ini --set adapt.indicator=max --set adapt.variable=1 --set adapt.max_threshold=0.5 "
                   "--set adapt.max_level=2 --set adapt.every_steps=1 --set adapt.at_start=none");
    cr_expect(number(found, "limiter_actions") > 0 && number(found, "speed_max") < 100, "%g",
              number(found, "speed_max"));
}

/* A step across the edge of the cold sphere can raise a thin node's speed a millionfold. */
Test(entropy_form, a_step_that_runs_away_is_redone)
{
    const json_t *found =
        run_cpu(1, EXAMPLE("cold_collapse_3d") " --set equations.thermodynamics=entropy "
                                               "--set shock_capturing.enabled=no --set adapt.max_level=4" STEPS(20));
    cr_expect_leq(number(found, "speed_max"), 3);
}

Test(entropy_form, a_shock_is_pointed_out)
{
    write_file("case.ini", BENT_BOX_2D ONE_GAS("1") "[initial]\np = 1\n" WALLS "[time]\nend = 0.05\n");
    cr_expect_eq(length(run_cpu(1, "case.ini --set 'initial.p=1+0.1*x^2'"), "warnings"), 0);
    for (int ranks = 1; ranks <= 3; ranks += 2) {
        const json_t *found = run_cpu(ranks, "case.ini --set 'initial.p=1-0.9*(x>0.6)'");
        cr_assert_eq(length(found, "warnings"), 1);
        cr_expect(strstr(json_string_value(json_array_get(json_object_get(found, "warnings"), 0)), "wrong speed"));
    }
}

Test(entropy_form, one_result_everywhere)
{
    write_file("3d.ini", BENT_BOX_3D ONE_GAS("1 + y") "potential = y\n[initial]\np = 1\n" WALLS SIX_STEPS);
    expect_one_result("3d.ini" ADAPTING);
    write_file("2d.ini", BENT_BOX_2D THREE_GASES("1 + y") "[initial]\np = 1 + y^2\n" WALLS SIX_STEPS);
    expect_one_result("2d.ini --set initial.rho2=1-y/2");
}

Test(entropy_form, what_is_not_built_is_refused)
{
    write_file("case.ini", BENT_BOX_2D ONE_GAS("1") "[initial]\np = 1\n" WALLS SIX_STEPS);
    for (const char *const *key =
             WORDS("shock_capturing.enabled=yes", "equations.type=mhd", "scheme.mortars=entropy_stable");
         *key; key++)
        expect_failure(shell(CPU " check case.ini --set %s", *key), 2, "thermodynamics");
    run_cpu(1, "case.ini --output first" STEPS(1));
    expect_failure(shell(CPU " run case.ini --restart first --set equations.thermodynamics=energy"), 2,
                   "equations.thermodynamics");
}

Test(entropy_form, the_warning_of_a_shock_outlasts_the_shock_and_a_restart)
{
    write_file("tube.ini", "[equations]\ntype = euler\nthermodynamics = entropy\nreference_pressure = 1\n[mesh]\n"
                           "type = box\nmin = 0, 0\nmax = 1, 1\ncells = 16, 1\nperiodic = y\n[initial]\n"
                           "rho = if(x < 0.51, 1, 0.125)\np = if(x < 0.51, 1, 0.1)\n[boundary]\ntype = outflow\n"
                           "[time]\nend = 3\n");
    const json_t *runs[] = {run_cpu(1, "tube.ini --set time.max_steps=5"), run_cpu(1, "tube.ini --output first"),
                            run_cpu(2, "tube.ini --restart first --set time.end=3.1")};
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(length(runs[i], "warnings"), 1);
        cr_expect(strstr(json_string_value(json_array_get(json_object_get(runs[i], "warnings"), 0)), "has a shock"));
    }
}
