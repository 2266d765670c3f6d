#include <stdio.h>

__global__ void cubisect_control(int *word) { *word = 1; }

int main() {
  int *word = 0, got = 0;
  cudaError_t error = cudaMalloc(&word, sizeof got);
  if (!error) {
    cubisect_control<<<1, 1>>>(word);
    error = cudaGetLastError();
  }
  if (!error) error = cudaMemcpy(&got, word, sizeof got, cudaMemcpyDeviceToHost);
  if (error) printf("%s\n", cudaGetErrorString(error));
  return got != 1;
}
