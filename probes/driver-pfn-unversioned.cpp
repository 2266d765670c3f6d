// probe.title: The driver's function pointer types lose their unversioned names
// probe.link: https://github.com/EricLBuehler/mistral.rs/issues/1700
// probe.tags: headers removed
// probe.workaround: Use the versioned name, such as PFN_cuTensorMapEncodeTiled_v12000.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Name the type of a driver entry point without a version suffix.
#include <cudaTypedefs.h>
PFN_cuTensorMapEncodeTiled encode_tiled;
