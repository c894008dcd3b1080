/* A build that meets an older processor. */
#include "tests/support/program.h"

#include "base/words.h"

PROGRAM_SUITE(processor);

/* Valgrind's processor has no AVX-512. It cannot run the sanitizers' code. */
Test(processor, an_older_one_is_refused_with_the_remedy)
{
#if !defined __AVX512F__ || defined __SANITIZE_ADDRESS__
    cr_skip_test("this needs a build for AVX-512, without the sanitizers");
#endif
    for (const char *const *program = WORDS(CPU " info", BINARY_DIR "/sound_wave"); *program; program++) {
        const struct outcome outcome = shell("valgrind -q --tool=none %s", *program);
        cr_expect(outcome.status == 1 && strstr(outcome.errors, "avx512f") &&
                      strstr(outcome.errors, "-DASHLAR_PROCESSOR="),
                  "%s: %d, %s", *program, outcome.status, outcome.errors);
    }
}

/* Every instruction of AVX and later begins with a v. */
Test(processor, what_runs_before_the_check_has_no_avx)
{
#ifndef __x86_64__
    cr_skip_test("the check is for x86-64");
#endif
    for (const char *const *file =
             WORDS("core.dir/base/processor", "core.dir/base/error", "core.dir/run/entry", "cli.dir/cli/main");
         *file; file++) {
        const struct outcome code =
            shell("objdump -d --no-show-raw-insn " BINARY_DIR "/src/CMakeFiles/ashlar_%s.c.o", *file);
        cr_expect(code.status == 0 && strstr(code.output, "\tcall") && !strstr(code.output, ":\tv"), "%s", *file);
    }
}
