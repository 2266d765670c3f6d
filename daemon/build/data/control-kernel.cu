extern "C" __global__ void probe(unsigned *, const unsigned *) {}
