/* Checkpoints, and runs that are stopped, killed and continued. */
#include "tests/support/cases.h"
#include "tests/support/program.h"
#include "tests/support/random.h"

#include "base/words.h"

#include <hdf5.h>
#include <stdlib.h>

PROGRAM_SUITE(restart);
PROGRAM_SUITE(interruption);

#define CURVED REFERENCE("mhd_curved_mortar_3d") " --set time.end=9"
#define SMALL SOURCE_DIR "/tests/data/format_1.ini"
#define FORMAT_1 SOURCE_DIR "/tests/data/format_1.h5"
#define RUN CPU " run --backend cpu --quiet "

static const char *checksum_in(const char *folder)
{
    return text(read_json(format_text("%s/summary.json", folder)), "checksum");
}

Test(restart, any_rank_count_gives_the_unbroken_run)
{
    const json_t *unbroken = run_cpu(1, CURVED STEPS(5));
    succeed(shell("%s " RUN CURVED STEPS(2) " --output a", launcher(3)));
    for (const int *ranks = (const int[]){1, 2, 5, 0}; *ranks; ranks++) {
        const json_t *continued = run_cpu(*ranks, CURVED STEPS(5) " --restart a");
        cr_expect_str_eq(text(continued, "checksum"), text(unbroken, "checksum"));
        cr_expect_float_eq(entry(continued, "totals_start", 1), entry(unbroken, "totals_start", 1), 1e-14);
    }
    cr_expect_leq(summary_distance(unbroken, run_emulated("", 2, CURVED STEPS(5) " --restart a/checkpoint_2.h5")),
                  1e-12);
    cr_expect_leq(summary_distance(unbroken, run_cpu(1, CURVED STEPS(5) " --restart a --precision single")), 1e-5);
}

Test(restart, with_empty_ranks_in_single_precision)
{
    const char *one = REFERENCE("euler_mortar_3d") UNREFINED " --set mesh.level=0 --precision single";
    succeed(shell("%s " RUN "%s" STEPS(2) " --output a", launcher(3), one));
    cr_expect_str_eq(text(run_cpu(2, "%s" STEPS(4) " --restart a", one), "checksum"),
                     text(run_cpu(1, "%s" STEPS(4), one), "checksum"));
}

/* The keys that give the results of the versions that wrote these. */
#define AS_THEN                                                                                                    \
    " --set time.cfl=1 --set shock_capturing.enabled=no --set positivity.enabled=no --set equations.glm_damping=0" \
    " --set equations.powell=yes --set scheme.mortars=projection"

Test(restart, format_1_still_opens)
{
    const json_t *opened = run_cpu(1, SMALL STEPS(3) " --restart " FORMAT_1);
    cr_expect_str_eq(text(opened, "checksum"), "16ae80639ac3c1f7");
    cr_expect_leq(summary_distance(run_cpu(1, SMALL AS_THEN), run_cpu(2, SMALL AS_THEN " --restart " FORMAT_1)), 1e-13);
}

Test(restart, format_2_still_opens)
{
    const char *restart = SMALL " --restart " SOURCE_DIR "/tests/data/format_2.h5";
    cr_expect_str_eq(text(run_cpu(1, "%s" STEPS(3), restart), "checksum"), "f5e141747e07c68d");
    const json_t *continued = run_cpu(2, "%s" AS_THEN, restart);
    cr_expect_float_eq(number(continued, "volume"), 8, 1e-13);
    cr_expect_float_eq(number(continued, "kinetic_energy"), 0.38146239142699528, 1e-13);
}

#define LATER SOURCE_DIR "/tests/data/format_3.ini --restart " SOURCE_DIR "/tests/data/"

Test(restart, format_3_still_opens)
{
    cr_expect_str_eq(text(run_cpu(1, LATER "format_3.h5" STEPS(2)), "checksum"), "81a3aa188b79cdb6");
    const json_t *continued = run_cpu(2, LATER "format_3.h5");
    cr_expect_eq(number(continued, "elements"), 22);
    cr_expect_float_eq(number(continued, "volume"), 0.9666835232240792, 1e-13);
    cr_expect_eq(length(continued, "warnings"), 0);
}

Test(restart, an_earlier_format_keeps_its_shapes_and_its_regions)
{
    const json_t *continued = run_cpu(2, LATER "format_1_tree_shapes.h5 --output a");
    cr_expect_eq(number(continued, "elements"), 22);
    cr_expect_float_eq(number(continued, "volume"), 14.0 / 15, 1e-13);
    const json_t *adapted =
        run_cpu(1, SOURCE_DIR "/tests/data/format_3.ini --restart a --set adapt.indicator=max"
                              " --set adapt.variable=0 --set adapt.max_threshold=1 --set adapt.max_level=2"
                              " --set adapt.every_steps=1" STEPS(6));
    cr_expect_eq(number(adapted, "elements"), 22);
    cr_expect_float_eq(number(adapted, "volume"), 14.0 / 15, 1e-3);
}

Test(restart, another_degree_is_interpolated)
{
    const char *quadratic = SMALL " --set 'initial.rho=2 + x^2/4' --set time.max_steps=0";
    succeed(shell(RUN "%s --output a", quadratic));
    const json_t *higher = run_cpu(2, "%s --restart a --set scheme.degree=5", quadratic);
    cr_expect(number(higher, "nodes") == 7 * 36 && entry(higher, "linf", 0) < 1e-14);
    cr_expect_eq(number(run_cpu(1, SMALL " --restart " FORMAT_1 " --set scheme.degree=1"), "steps"), 6);
}

Test(restart, other_equations_or_another_mesh_are_refused_by_name)
{
    static const char *const rows[][2] = {
        {"equations.gamma=1.4", "equations.gamma is 1.66666666666667 in the checkpoint, but 1.4"},
        {"mesh.level=1", "mesh.level is 0"},
        {"mesh.cells=4,2", "mesh.cells is"},
        {"mesh.max=1,2", "mesh.max is"},
        {"mesh.geometry_degree=3", "mesh.geometry_degree is 2"},
        {"'mesh.map_y=y + 0.1*cos(pi*x)'", "mesh.map_x, map_y"},
        {"'refine.where=x > 0 && y < 0'", "[refine]"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        expect_failure(shell(RUN SMALL " --restart " FORMAT_1 " --set %s", rows[i][0]), 2, rows[i][1]);
    expect_failure(shell(RUN REFERENCE("euler_boundary_2d") " --restart " FORMAT_1), 2, "equations.type is \"mhd\"");
    cr_expect_not(file_exists("out"));
}

static void set_attribute(const char *path, const char *name, double value)
{
    succeed(shell("cp " FORMAT_1 " %s", path));
    const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t attribute = H5Aopen(file, name, H5P_DEFAULT);
    cr_assert(H5Awrite(attribute, H5T_NATIVE_DOUBLE, &value) >= 0 && H5Aclose(attribute) >= 0 && H5Fclose(file) >= 0);
}

Test(restart, bad_files_get_one_clear_message)
{
    succeed(shell(RUN SMALL " --output a && head -c 9000 " FORMAT_1 " > short.h5 && touch empty.h5 && mkdir bare"));
    set_attribute("newer.h5", "format_version", 4);
    set_attribute("later.h5", "time", 0.5);
    static const char *const rows[][2] = {
        {"short.h5", "truncated"},          {"empty.h5", "not an HDF5 file"},
        {"a/case.ini", "not an HDF5 file"}, {"a/solution_0000.vtkhdf", "not an Ashlar checkpoint"},
        {"newer.h5", "newer format 4"},     {"later.h5", "altered"},
        {"absent.h5", "cannot open"},       {"bare", "holds no checkpoint"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const struct outcome outcome = shell("%s " RUN SMALL " --restart %s", launcher(1 + (int)i % 2), rows[i][0]);
        expect_failure(outcome, 2, rows[i][1]);
        cr_expect_null(strstr(outcome.errors, "HDF5-DIAG"));
    }
}

Test(interruption, a_changed_byte_is_refused_or_is_padding)
{
    const char *wanted = text(run_cpu(1, SMALL " --restart " FORMAT_1), "checksum");
    const int size = (int)strtol(shell("wc -c < " FORMAT_1).output, NULL, 10);
    uint64_t seed = 1;
    int refused = 0;
    for (int trial = 0; trial < 60; trial++) {
        const struct outcome outcome =
            shell("cp " FORMAT_1 " c.h5 && printf Z | dd of=c.h5 bs=1 seek=%d conv=notrunc status=none && " RUN SMALL
                  " --restart c.h5 --output none --json s.json",
                  random_integer(&seed, 0, size - 1));
        refused += outcome.status == 2 && occurrences(outcome.errors, "\n") == 1;
        if (outcome.status != 2 || occurrences(outcome.errors, "\n") != 1)
            cr_expect(outcome.status == 0 && strcmp(text(read_json("s.json"), "checksum"), wanted) == 0, "%s",
                      outcome.errors);
    }
    cr_expect_gt(refused, 30);
}

Test(restart, a_folder_gives_its_newest_whole_checkpoint)
{
    succeed(shell(RUN SMALL " --output a --set output.checkpoint_steps=1 --set output.keep_checkpoints=3" STEPS(11)));
    cr_expect_str_eq(shell("cd a && ls -v checkpoint_*").output,
                     "checkpoint_9.h5\ncheckpoint_10.h5\ncheckpoint_11.h5\n");
    const char *wanted = checksum_in("a");
    const struct outcome outcome =
        shell("truncate -s 5000 a/checkpoint_11.h5 && " RUN SMALL " --output a --restart auto" STEPS(11));
    cr_expect(outcome.status == 0 && strstr(outcome.errors, "warning: passed over a/checkpoint_11.h5"));
    cr_expect_str_eq(checksum_in("a"), wanted);
    cr_expect(file_exists("a/checkpoint_11.h5.superseded"));

    /* With none whole, 'auto' must not start afresh over them. */
    expect_failure(shell("truncate -s 5000 a/checkpoint_*.h5 && " RUN SMALL " --output a --restart auto"), 2,
                   "truncated");
}

Test(restart, another_runs_frames_are_kept_apart)
{
    succeed(shell(RUN SMALL " --output a" STEPS(2) " && " RUN SMALL " --output b --set initial.p=2"
                                                   " --set output.every=1e-9 && cp b/solution_0002.vtkhdf theirs"));
    succeed(shell(RUN SMALL " --output b --restart a && cmp theirs b/solution_0002.vtkhdf.superseded"));
    cr_expect_str_eq(shell("cd b && ls *.vtkhdf").output, "solution_0002.vtkhdf\n");
    cr_expect_eq(occurrences(read_file("b/solution.vtkhdf.series"), ".vtkhdf"), 1);
}

Test(restart, a_finished_run_is_left_as_it_is)
{
    const char *run =
        RUN SMALL " --output a --restart auto && cat a/history.csv a/checkpoint_6.h5 a/*.vtkhdf | cksum && ls a";
    const struct outcome first = shell("%s", run);
    succeed(first);
    cr_expect_str_eq(shell("%s", run).output, first.output);
}

#define LONG_RUN                                                                                               \
    RUN SMALL " --set time.max_steps=600 --set time.end=1e3 --set analysis.every_steps=7 --set output.every=4" \
              " --set probe.p.at=0,0 --set image.b.variable=bz --set image.b.width=60"

static void expect_as_unbroken(const char *folder)
{
    succeed(shell(LONG_RUN " --output unbroken"));
    cr_expect_str_eq(checksum_in(folder), checksum_in("unbroken"));
    const char *listing = "cd %s && cut -d, -f1-4 history.csv && cat *.series && ls *.vtkhdf && cksum *.png";
    cr_expect_str_eq(shell(listing, folder).output, shell(listing, "unbroken").output);
}

Test(interruption, repeated_kills)
{
    /* Each run is killed a moment after it has replaced a checkpoint, which is all that it spends its time on. */
    uint64_t seed = 9;
    int kills = 0;
    for (int round = 0; round < 10; round++)
        kills +=
            shell(
                "before=$(ls a/checkpoint_*.h5); " LONG_RUN " --output a --restart auto --set output.checkpoint_steps=1"
                " --set output.keep_checkpoints=1 & while kill -0 $! && [ \"$(ls a/checkpoint_*.h5)\" = \"$before\" ];"
                " do sleep 0.002; done; sleep %.4f; kill -9 $!; wait $!",
                random_between(&seed, 0, 0.02))
                .status == 137;
    cr_expect_geq(kills, 3);
    succeed(shell(LONG_RUN " --output a --restart a --set output.checkpoint_steps=1 --set output.keep_checkpoints=1"));
    expect_as_unbroken("a");
    cr_expect_null(strstr(shell("ls a").output, "partial"));
    cr_expect_str_empty(shell("ls a | grep -E '(vtkhdf|png|csv).superseded'").output);
}

#define ENDLESS RUN SMALL " --set time.max_steps=1e9 --set time.end=1e9 --output a --restart auto"

static void expect_stopped(struct outcome outcome)
{
    expect_failure(outcome, 75, "To continue, add --restart a/checkpoint_");
    const json_t *summary = read_json("a/summary.json");
    cr_expect_str_eq(text(summary, "status"), "stopped");
    cr_expect(file_exists(format_text("a/checkpoint_%.0f.h5", number(summary, "steps"))));
    cr_expect_str_eq(
        text(run_cpu(1, SMALL " --set time.end=1e9 --set time.max_steps=%.0f", number(summary, "steps")), "checksum"),
        text(summary, "checksum"));
}

Test(interruption, signals_and_wall_time)
{
    const char *wait_for_start = "while kill -0 $! && [ ! -f a/case.ini ]; do sleep 0.01; done";
    for (const char *const *name = WORDS("TERM", "INT", "USR1", "HUP", "XCPU"); *name; name++)
        expect_stopped(shell("rm -f a/case.ini; env --default-signal=HUP " ENDLESS " & %s; kill -%s $!; wait $!",
                             wait_for_start, *name));
    expect_stopped(shell("rm a/case.ini; %s " ENDLESS " & %s; kill -USR1 $!; wait $!", launcher(3), wait_for_start));
    expect_stopped(shell("%s " ENDLESS " --wall-time 0-00:00:01", launcher(2)));
    expect_failure(shell(ENDLESS " --wall-time 1:30"), 2, "HH:MM:SS or");
}

Test(interruption, checkpoints_by_the_clock)
{
    succeed(shell(RUN SMALL " --output a --set output.checkpoint_minutes=1e-12 --set output.keep_checkpoints=99"));
    cr_expect(file_exists("a/checkpoint_1.h5") && file_exists("a/checkpoint_5.h5"));
}

/* The limit on file sizes stands in for a full disk. MPI's own files need a few megabytes. */
Test(interruption, no_room_leaves_the_earlier_checkpoint)
{
    const char *run =
        RUN REFERENCE("advection_3d") " --set mesh.level=5 --output a --restart auto --set output.checkpoint_steps=1";
    succeed(shell("%s" STEPS(1), run));
    const struct outcome outcome = shell("%s sh -c \"ulimit -f 24000; exec %s" STEPS(3) "\"", launcher(2), run);
    expect_failure(outcome, 1, "a/checkpoint_2.h5: cannot write it");
    cr_expect_str_eq(shell("cd a && ls checkpoint*").output, "checkpoint_1.h5\n");
    cr_expect_eq(number(run_cpu(1, REFERENCE("advection_3d") " --set mesh.level=5 --restart a" STEPS(2)), "steps"), 2);
}

Test(restart, an_unphysical_state_is_a_snapshot_and_no_checkpoint)
{
    const struct outcome outcome = shell(RUN SMALL " --output a --set output.checkpoint_steps=1 --set time.dt=0.01"
                                                   " --set 'source.energy=if(t > 0.025, -1e4, 0)'");
    expect_failure(outcome, 3, "That state is in a/solution_0001.vtkhdf");
    cr_expect(file_exists("a/solution_0001.vtkhdf") && file_exists("a/checkpoint_2.h5") &&
              !file_exists("a/checkpoint_3.h5"));
    succeed(shell(RUN SMALL " --output a --restart a"));
}
