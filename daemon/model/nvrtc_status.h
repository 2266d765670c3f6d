// How the worker's NVRTC modes exit. Any other status means that NVRTC itself ended the process.
#pragma once

enum {
  NVRTC_EXIT_REJECTED = 66,   // the source does not compile
  NVRTC_EXIT_BAD_OPTION = 67, // this version does not take the flags
  NVRTC_EXIT_BROKEN = 68,     // the library cannot be used, or the machine failed
};
