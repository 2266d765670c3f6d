// What the library that watches launches (daemon/launches) and `isolate` agree on.
//
// A kernel's key is a hash of its program's name, its own name without hashes, and the number of
// other kernels of that name which the process has launched before. So it is the same on both
// sides.
#pragma once

#define LAUNCH_LIBRARY "libcubisect-launches.so"

// The directory that the library writes to. It gets:
#define LAUNCH_DIR_VARIABLE "CUBISECT_LAUNCHES"
// a line "LETTER KEY TEXT" for each event,
#define LAUNCH_LOG "log"
// HASH.image, the cubin, fatbin or PTX that a launched kernel was loaded from,
#define LAUNCH_IMAGE ".image"
// HASH.source, if NVRTC made that image: strings that each start with a letter and end with a zero,
#define LAUNCH_SOURCE ".source"
// HASH.ptx, if Triton made it,
#define LAUNCH_PTX ".ptx"
// and the first launch that differs, if it is to be recorded.
#define LAUNCH_RECORDING "recording"

enum {
  LAUNCH_SEEN = 'K', // the text is the image's hash and the kernel's name
  LAUNCH_SWAPPED = 'S',
  LAUNCH_NOT_SWAPPED = 'F', // the text says why
  LAUNCH_RECORDED = 'R',
  LAUNCH_NOT_RECORDED = 'N', // the text says why
  LAUNCH_VARIES = 'V',       // the other side's kernel gave different results for the same input
  LAUNCH_ROUNDS = 'O',       // the two sides' results differed only by rounding
};

enum {
  SOURCE_CODE = 'S',
  SOURCE_OPTION = 'O',
  SOURCE_HEADER_NAME = 'H',
  SOURCE_HEADER_TEXT = 'T',
  SOURCE_NAME_EXPRESSION = 'E',
};

// A directory with a file KEY for each kernel that is to be swapped. Its words are the hash of the
// other side's image, the kernel's name there, and then each variable's name here and there.
#define LAUNCH_SWAPS "swaps"
// If this file is there too, each swapped launch is compared with the kernel's own.
#define LAUNCH_COMPARE "compare"
