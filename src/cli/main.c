#include "base/singleton.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/json_file.h"
#include "cli/stopping.h"

#include <stdio.h>

static ashlar_status command_version(const struct arguments *arguments)
{
    say("ashlar %s\n", ashlar_version());
    return ASHLAR_OK;
}

static ashlar_status dispatch(ashlar_status parsed, const struct arguments *arguments)
{
    static ashlar_status (*const commands[])(const struct arguments *) = {
        [RUN] = command_run,     [CHECK] = command_check,       [CONVERGE] = command_converge,
        [BENCH] = command_bench, [EXAMPLES] = command_examples, [KEYS] = command_keys,
        [INFO] = command_info,   [HELP] = command_help,         [VERSION] = command_version};
    TRY(remove_earlier_json_file(arguments));
    TRY(agree(MPI_COMM_WORLD, parsed));
    TRY(arguments_check_same(arguments));
    return commands[arguments->command](arguments);
}

int main(int argc, char **argv)
{
    /* This file is compiled for any processor, and the others are not. */
    if (ashlar_check_processor() != ASHLAR_OK) {
        fprintf(stderr, "ashlar: %s\n", ashlar_error_message());
        return ASHLAR_SYSTEM_ERROR;
    }
    stopping_start_clock();
    SCRATCH(pool);
    struct arguments arguments;
    ashlar_status status = arguments_parse(pool, argc, argv, &arguments);
    if (arguments.command == RUN)
        stopping_catch_signals();
    skip_networks_if_singleton();
    MPI_Init(NULL, NULL);
    console_open(arguments.values[OPTION_QUIET] != NULL);
    status = dispatch(status, &arguments);
    if (status != ASHLAR_OK)
        complain("%s\n", ashlar_error_message());
    MPI_Finalize();
    return (int)status;
}
