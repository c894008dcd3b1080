/* libFuzzer's way in. The build names the target. */
#include "tests/fuzz/targets.h"

#include <stdlib.h>

#ifndef TARGET
#define TARGET fuzz_case
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A few kilobytes that exhaust the memory are a fault too. */
    if (TARGET((const char *)data, size) == ASHLAR_SYSTEM_ERROR)
        abort();
    return 0;
}
