#if __CUDACC_VER_MAJOR__ >= 13
__device__ int fake_wrong_d;
#endif
