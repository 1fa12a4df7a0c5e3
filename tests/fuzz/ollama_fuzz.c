#include "tests/fuzz/wire_fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_wire("ollama", data, size);
    return 0;
}
