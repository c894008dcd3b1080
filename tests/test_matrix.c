/* Neither the defaults nor a refined mesh may spoil a smooth flow. */
#include "tests/support/program.h"

PROGRAM_SUITE(matrix);

Test(matrix, no_condition_spoils_an_exact_solution)
{
    const struct outcome outcome = shell(SOURCE_DIR "/tests/matrix/run " CPU);
    skip_if_left_out(outcome.errors);
    cr_expect_eq(outcome.status, 0, "%s%s", outcome.output, outcome.errors);
    cr_expect_gt(occurrences(outcome.output, "\n| `"), 9);
}
