/* [background], and the warning of a closed domain whose energy drifts. */
#include "tests/support/everywhere.h"

#include "base/words.h"

PROGRAM_SUITE(background);

#define MHD "[equations]\ntype = mhd\ngamma = 5/3\n"
#define RING                                                                                                     \
    "[define]\nr = sqrt(x^2 + y^2)\n[mesh]\ntype = box\nmin = 1, 0\nmax = 3, 2*pi\ncells = 3, 8\nperiodic = y\n" \
    "map_x = x*cos(y)\nmap_y = x*sin(y)\n[boundary]\ntype = slip_wall\n"
#define DIPOLE "bx = 2*x*y/r^4\nby = (y^2 - x^2)/r^4\n"
#define TURNING "[adapt]\nindicator = max\nvariable = cos(atan2(y, x) - t)\nmax_threshold = 0.9\nmax_level = 1\n"

Test(background, a_dipole_rests_through_adaptation_and_a_kick_decays)
{
    write_file("given.ini",
               MHD RING TURNING "[background]\n" DIPOLE "[initial]\nrho = 1\np = 5e-7\n[time]\nend = 10\n");
    write_file("found.ini", MHD RING TURNING "[initial]\n" DIPOLE "rho = 1\np = 5e-7\n[time]\nend = 10\n");
    const json_t *given = run_cpu(1, "given.ini");
    cr_expect_leq(number(given, "speed_max"), 1e-10);
    cr_expect_str_eq(text(run_cpu(2, "found.ini"), "checksum"), text(given, "checksum"));
    cr_expect_leq(number(run_emulated("", 1, "given.ini --set time.max_steps=6"), "speed_max"), 1e-13);

    const json_t *kicked = run_cpu(1, "given.ini --set 'initial.vx=1e-5*exp(-8*((x - 2)^2 + y^2))'");
    cr_expect(number(kicked, "speed_max") > 1e-8 && number(kicked, "speed_max") < 3e-6);
    cr_expect_float_eq(number(kicked, "p_min"), 5e-7, 1e-10);
}

/* A blast, so that subcells and the limiter act. */
Test(background, one_result_everywhere)
{
    const char *const meshes[] = {BENT_BOX_2D, BENT_BOX_3D};
    for (int i = 0; i < 2; i++) {
        write_file("case.ini",
                   format_text(MHD "potential = 0.1*y\n%s[background]\nbx = 3*exp(-2*pi*y)*cos(2*pi*x)\n"
                                   "by = -3*exp(-2*pi*y)*sin(2*pi*x)\n[initial]\nrho = 1\nbz = 0.3*y\n"
                                   "p = if(x + 0.3*y > 0.55, 10, 0.05)\n[boundary]\ntype = slip_wall\n" SIX_STEPS,
                               meshes[i]));
        expect_one_result(i ? "case.ini --set scheme.degree=2" : "case.ini" ADAPTING);
    }
}

Test(background, it_is_added_to_the_fields_that_a_case_gives)
{
    write_file("case.ini",
               MHD "[mesh]\ntype = box\nmin = 0, 0\nmax = 1, 1\ncells = 3, 3\n[background]\nbx = x\nby = -y\n"
                   "[initial]\nrho = 1\np = 1\nbx = 2\n[boundary.xmin]\ntype = slip_wall\nbx = 2\n"
                   "[boundary]\ntype = state\nbx = 2\n[time]\nend = 0.2\n[probe.a]\nat = 0.4, 0.7\n");
    const json_t *probe = json_object_get(json_object_get(run_cpu(1, "case.ini"), "probes"), "a");
    cr_expect_float_eq(number(probe, "bx"), 2.4, 1e-12);
    cr_expect_float_eq(number(probe, "by"), -0.7, 1e-12);
}

Test(background, a_current_is_refused)
{
    write_file("case.ini", MHD RING "[background]\n" DIPOLE "[initial]\nrho = 1\np = 1\n[time]\nend = 1\n");
    for (const char *const *key = WORDS("bx=y", "bz=0.01*x", "bz=x > 1.53", "bz=tanh((y - 0.37)/1e-3)", "by=1/(x - 1)");
         *key; key++)
        expect_failure(shell(CPU " check case.ini --set 'background.%s'", *key), 2, "[background] must");
    expect_failure(shell(CPU " check case.ini --set scheme.mortars=projection"), 2, "entropy_stable");
}

/* Without its background, the wall repays what the subcells dissipate of the dipole. */
Test(background, a_drift_of_the_energy_is_warned_of)
{
    const char *blast = SOURCE_DIR "/tests/cases/mhd/blast_at_wall.ini";
    cr_expect_eq(length(run_cpu(1, "%s", blast), "warnings"), 0);
    const json_t *warnings = json_object_get(run_cpu(1, "%s --set background.bx=0", blast), "warnings");
    cr_assert_eq(json_array_size(warnings), 1);
    cr_expect_eq(occurrences(json_string_value(json_array_get(warnings, 0)), "energy has drifted by +"), 1);

    /* A falling gas trades one energy for the other. */
    write_file("fall.ini", "[equations]\ntype = euler\npotential = y\n" BENT_BOX_2D "[initial]\nrho = 1\np = 0.3\n"
                           "[boundary]\ntype = slip_wall\n[time]\nend = 1\n");
    const json_t *fallen = run_cpu(1, "fall.ini");
    cr_expect_gt(entry(fallen, "totals", 3), 1.05 * entry(fallen, "totals_start", 3));
    cr_expect_eq(length(fallen, "warnings"), 0);
    cr_expect_eq(length(run_cpu(2, "fall.ini --set equations.potential=x"), "warnings"), 0);
}
