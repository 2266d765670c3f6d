#ifdef __CUDACC__ // The probe's flags may have -x c++.
extern "C" __global__ void probe(unsigned *, const unsigned *) {}
#endif
