#include "cli/commands.h"
#include "cli/console.h"
#include "cli/stopping.h"

static ashlar_status dispatch(const struct arguments *arguments)
{
    switch (arguments->command) {
    case RUN:
        return command_run(arguments);
    case CHECK:
        return command_check(arguments);
    case CONVERGE:
        return command_converge(arguments);
    case BENCH:
        return command_bench(arguments);
    case EXAMPLES:
        return command_examples(arguments);
    case KEYS:
        return command_keys(arguments);
    case INFO:
        return command_info(arguments);
    case VERSION:
        say("ashlar %s\n", ashlar_version());
        return ASHLAR_OK;
    default:
        print_help();
        return ASHLAR_OK;
    }
}

int main(int argc, char **argv)
{
    stopping_start_clock();
    struct pool pool = {0};
    struct arguments arguments;
    ashlar_status status = arguments_parse(&pool, argc, argv, &arguments);
    if (arguments.command == RUN)
        stopping_catch_signals();
    MPI_Init(NULL, NULL);
    console_open(arguments.values[OPTION_QUIET] != NULL);
    status = agree(MPI_COMM_WORLD, status);
    if (status == ASHLAR_OK)
        status = arguments_check_same(&arguments);
    if (status == ASHLAR_OK)
        status = dispatch(&arguments);
    if (status != ASHLAR_OK)
        complain("%s\n", ashlar_error_message());
    pool_free(&pool);
    MPI_Finalize();
    return (int)status;
}
