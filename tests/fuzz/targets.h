// libFuzzer's entry. $FUZZ_TARGET picks the parser, and $FUZZ_DIR is a directory to write to.
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
