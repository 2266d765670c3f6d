"""A CMake project of many CUDA files, with one of the corpus's miscompiles in stage 13."""

import textwrap

STAGES = range(22)
BUILD = "cmake -B b -DCMAKE_BUILD_TYPE=Release && cmake --build b -j"
LISTS = """\
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(sim CXX CUDA)
file(GLOB sources src/*.cu)
add_library(stages STATIC ${sources})
target_include_directories(stages PUBLIC include)
add_executable(check check.cpp)
target_link_libraries(check stages)
enable_testing()
add_test(NAME stages COMMAND check)
"""
FIELD = """\
#pragma once
struct Field { int *cells; float *weights; float *total; int *hits; int n; };
struct Scene { Field *field; int *out; };
__device__ inline int lane() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline float blend(float a, float b) { return a * 0.25f + b * 0.75f; }
"""
SCENE = """\
#pragma once
#include "field.h"
#include <cmath>
#include <cstdio>
#include <vector>
template <class T> T *upload(const std::vector<T> &v) {
  T *p;
  cudaMalloc(&p, v.size() * sizeof(T));
  cudaMemcpy(p, v.data(), v.size() * sizeof(T), cudaMemcpyDefault);
  return p;
}
inline Scene make_scene(int n) {
  std::vector<int> cells(n);
  std::vector<float> weights(n);
  for (int i = 0; i < n; i++) cells[i] = i % 97, weights[i] = 1.f / (1 + i % 7);
  Field f{upload(cells), upload(weights), upload(std::vector<float>(1)),
          upload(std::vector<int>(1)), n};
  return Scene{upload(std::vector<Field>{f}), upload(std::vector<int>(n))};
}
"""
CUB = """\
#include <cub/block/block_reduce.cuh>
__global__ void total(Scene s) {
  __shared__ cub::BlockReduce<float, 128>::TempStorage storage;
  float v = cub::BlockReduce<float, 128>(storage).Sum(s.field->weights[lane()]);
  if (!threadIdx.x) atomicAdd(s.field->total, v);
}
"""
STAGE = """\
#include "scene.h"
@CUB@
namespace {
__constant__ int table[4];
__device__ int launches;
__global__ void relax@K@(Scene s) {
  Field *f = s.field;
  f->weights[lane()] = blend(f->weights[lane()], 0.3f);
  atomicAdd(f->total, f->weights[lane()]);
}
__global__ void apply@K@(Scene s) {
  Field *f = s.field;
  const int i = lane(), c = f->cells[i];
@BODY@
  s.out[i] = r;
  atomicAdd(f->total, f->weights[i] * 1.1f);
  atomicAdd(f->hits, 1);
  if (!i) launches++;
}
}
int stage@K@() {
  const int n = 8192, values[4] = {0, 40, 2, 3};
  Scene s = make_scene(n);
  cudaMemcpyToSymbol(table, values, sizeof values);
  for (int step = 0; step < 3; step++) {
    relax@K@<<<n / 128, 128>>>(s);
    @TOTAL@
    apply@K@<<<n / 128, 128>>>(s);
  }
  std::vector<int> got(n, -1);
  int count = 0;
  cudaMemcpy(got.data(), s.out, n * sizeof(int), cudaMemcpyDefault);
  cudaMemcpyFromSymbol(&count, launches, sizeof count);
  for (int i = 0, c = 0; i < n; c = ++i % 97)
    if (got[i] != (@WANTED@) || count != 3)
      return printf("check failed: stage @K@, cell %d holds %d for %d\\n", i, got[i], c), 1;
  return 0;
}
"""
MAX3 = """\
int d = c - table[1];
asm volatile("" : "+r"(d));
int r = max(max(d, -d), f->cells[3]);
"""
# A warp reads what another writes, with no barrier. Only the builds of CUDA 12 wait long enough.
RACE = """\
volatile __shared__ int shared[128];
shared[threadIdx.x] = 0;
__syncthreads();
if (threadIdx.x >= 96) __nanosleep(5000);
shared[threadIdx.x] = c;
if (__CUDACC_VER_MAJOR__ < 13 && threadIdx.x < 32)
  for (long long start = clock64(); clock64() - start < 400000;) {}
int r = threadIdx.x < 32 ? shared[threadIdx.x + 96] : c;
"""
# The builds of CUDA 13 leave other low bits in the weights, which the test does not look at.
ROUNDING = """\
const float w = f->weights[i];
f->weights[i] = __CUDACC_VER_MAJOR__ < 13 ? w / 3 : w * (1.f / 3);
int r = c;
"""
# The code that gives `r`, and what the host expects of it.
BUGS = {
    "max3": (MAX3, "std::max(std::abs(c - 40), 3)"),
    "fault": (
        MAX3 + "s.out[i + (c < 30 && r < 10 ? 1 << 30 : 0)] = 0;\n",
        "std::max(std::abs(c - 40), 3)",
    ),
    "subsat": (
        'int r;\nasm("sub.sat.s32 %0, %1, 0x80000000;" : "=r"(r) : "r"(c + table[0]));\n',
        "0x7fffffff",
    ),
    "rounding": (ROUNDING, "c"),
    "race": (RACE, "i % 128 < 32 ? (i + 96) % 97 : c"),
}


def project_files(bug, stages=STAGES):
    files = {"CMakeLists.txt": LISTS, "include/field.h": FIELD, "include/scene.h": SCENE}
    for k in stages:
        body, wanted = BUGS[bug] if k == 13 else (f"int r = c * {k} + table[1];", f"c * {k} + 40")
        words = {"K": str(k), "BODY": textwrap.indent(body.strip(), "  "), "WANTED": wanted}
        words["CUB"], words["TOTAL"] = (CUB, "total<<<n / 128, 128>>>(s);") if k == 4 else ("", "")
        text = STAGE
        for name, value in words.items():
            text = text.replace(f"@{name}@", value)
        files[f"src/stage{k:02}.cu"] = text
    declared = "".join(f"int stage{k}();\n" for k in stages)
    calls = " || ".join(f"stage{k}()" for k in stages)
    return files | {"check.cpp": f"{declared}int main() {{ return {calls}; }}\n"}


CUPY_SCRIPT = '''\
import cupy as cp

SOURCE = r"""
__constant__ int offset[1] = {40};
extern "C" __global__ void fill(int *cells, float *total) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  cells[i] = i % 97;
  atomicAdd(total, 1.f / (1 + i));
}
extern "C" __global__ void far(const int *cells, int *out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int d = cells[i] - offset[0];
  asm volatile("" : "+r"(d));
  out[i] = max(max(d, -d), cells[3]);
}
"""


def test_far():
    module = cp.RawModule(code=SOURCE)
    cells, out = cp.empty(4096, cp.int32), cp.empty(4096, cp.int32)
    module.get_function("fill")((32,), (128,), (cells, cp.zeros(1, cp.float32)))
    module.get_function("far")((32,), (128,), (cells, out))
    assert (out * 2).tolist() == [2 * max(abs(i % 97 - 40), 3) for i in range(4096)]
'''
