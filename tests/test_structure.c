/* scripts/check-structure fails on a breach of each rule. */
#include "tests/support/program.h"

PROGRAM_SUITE(structure);

Test(structure, each_rule_can_fail)
{
    static const char *const rows[][3] = {
        {"src/solver/a.c", "#include \"io/h5.h\"\n", "rule 1"},
        {"src/solver/a.c", "#include \"cpu/layout.h\"\n", "rule 1"},
        {"cuda/a.cu", "#include \"cpu/layout.h\"\n", "rule 1"},
        {"src/cli/a.c", "#include \"run/simulation.h\"\n", "rule 1"},
        {"src/io/a.c", "simulation->output\n", "rule 2"},
        {"src/io/a.c", "backend->methods\n", "rule 2"},
        {"src/cpu/a.c", "type == BOUNDARY_STATE\n", "rule 3"},
        {"cuda/a.cu", "u.at[ENERGY]\n", "rule 3"},
        {"src/io/a.c", "words_find(names, \"bx\")\n", "rule 3"},
        {"src/io/a.h", "extern struct range elements[2];\n", "rule 4"},
        {"cuda/a.cuh", "extern reals values;\n", "rule 4"},
        {"src/io/snapshot.c", "int columns[H5_MOST_COLUMNS];\n", "rule 5"},
    };
    succeed(shell("mkdir -p src/solver src/io src/cli src/cpu cuda && cp " SOURCE_DIR "/.clangd ."));
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        write_file(rows[i][0], rows[i][1]);
        expect_failure(shell(SOURCE_DIR "/scripts/check-structure " BINARY_DIR " %s", rows[i][0]), 1, rows[i][2]);
    }
    write_file("src/io/a.h", "#include \"solver/solver.h\"\nextern struct range elements[2];\n");
    succeed(shell(SOURCE_DIR "/scripts/check-structure " BINARY_DIR " src/io/a.h"));
}
