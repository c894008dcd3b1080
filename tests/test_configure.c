/* What CMake chooses to compile, and what it refuses. Nothing is built here. */
#include "tests/support/program.h"

PROGRAM_SUITE(configure);

#define CONFIGURE "env -u CUDAARCHS PATH=\"$PWD:$PATH\" cmake -S " SOURCE_DIR " -B b --log-level=NOTICE"

static void plug_in(const char *script)
{
    write_file("nvidia-smi", format_text("#!/bin/sh\n%s\n", script));
    cr_assert_eq(shell("chmod +x nvidia-smi").status, 0);
}

/* Returns what CMake had to say. */
static const char *expect_build(const char *options, const char *backend)
{
    const struct outcome outcome = shell(CONFIGURE " %s", options);
    cr_assert_eq(outcome.status, 0, "%s", outcome.errors);
    const char *chosen = read_file("b/generated/build_options.h");
    cr_expect(strstr(chosen, format_text("%s\"\n", backend)), "not %s: %s", backend, chosen);
    return outcome.errors;
}

Test(configure, cuda_is_compiled_only_for_a_gpu_that_is_there)
{
    plug_in("echo 'NVIDIA-SMI 580.1 has failed'; exit 9");
    const char *said = expect_build("-DASHLAR_GPU=local", "\"none");
    cr_expect(occurrences(said, "\n") == 1 && strstr(said, "-DASHLAR_GPU=cuda"), "%s", said);
#ifdef NVCC
    plug_in("echo 5.2");
    cr_expect(strstr(expect_build("", "\"none"), "sm_52) is too old"));
    plug_in("echo 8.6; echo 8.6");
    cr_expect_str_empty(expect_build("", "for sm_86"));

    /* The login node does not undo what a GPU node has built. */
    plug_in("exit 9");
    expect_build("", "for sm_86");
    expect_build("-DASHLAR_GPU=auto", "for sm_75 sm_80 sm_90");
#endif
}

Test(configure, a_p4est_without_mpi_is_refused)
{
    const struct outcome outcome = shell("mkdir serial && touch serial/p4est.h serial/p4est_config.h && " CONFIGURE
                                         " -DASHLAR_GPU=none -DP4EST_INCLUDE_DIR=$PWD/serial");
    cr_expect(outcome.status == 1 && strstr(outcome.errors, "The p4est in") && strstr(outcome.errors, "lacks"), "%s",
              outcome.errors);
}
