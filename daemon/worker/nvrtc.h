// NVRTC, one compile a process: it can crash its host, and one compile can corrupt the next.
#pragma once

#include "base/common.h"

// LIBRARY SOURCE OUTPUT FLAG...: writes machine code, or PTX if the flags ask for none.
int nvrtc_compile_main(char **args);

// LIBRARY [HEADER_DIR]: prints a line "V12.4.127", and unpacks any headers bundled in the library.
int nvrtc_identify_main(char **args);
