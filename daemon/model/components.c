#include "model/components.h"

// The first match counts, so the runtime's wide pattern comes last.
static const Component components[] = {
    {"nvcc",
     .packages = {"nvcc", "cuda-nvcc-impl", "cuda-nvcc-dev", "nvidia-cuda-nvcc", {"cuda_nvcc"}}},
    {"nvdisasm",
     .packages = {"nvdisasm", "cuda-nvdisasm", NULL, "nvidia-cuda-nvdisasm", {"cuda_nvdisasm"}}},
    // Most releases have no cuda_compat, but the whole driver holds the same libraries.
    {"the driver",
     .packages =
         {"driver", "cuda-compat-impl", "cuda-driver-dev", NULL, {"cuda_compat", "nvidia_driver"}}},
    // CCCL's package holds the next three.
    {"CCCL", .packages = {"cccl", NULL, "cuda-cccl", "nvidia-cuda-cccl", {"cuda_cccl"}}},
    {"CUB", "^cub/", NULL, "cub/version.cuh", {0}},
    {"Thrust", "^thrust/", NULL, "thrust/version.h", {0}},
    {"libcu++", "^(cuda|nv)/", NULL, "cuda/std/type_traits", {0}},
    {"nvcc's headers", "^crt/|^fatbinary", NULL, "crt/host_config.h",
     .packages = {"crt", NULL, "cuda-crt-dev", "nvidia-cuda-crt", {"cuda_crt"}}},
    {"cuBLAS", "^(cublas|nvblas)", "^(cublas|nvblas)", "cublas_v2.h", {0}},
    {"cuFFT", "^(cufft|cudalibxt)", "^cufft", "cufft.h", {0}},
    {"cuRAND", "^curand", "^curand", "curand.h", {0}},
    {"cuSOLVER", "^cusolver", "^cusolver", "cusolverDn.h", {0}},
    {"cuSPARSELt", "^cusparseLt", "^cusparseLt", "cusparseLt.h", {0}},
    {"cuSPARSE", "^cusparse", "^cusparse", "cusparse.h", {0}},
    {"cuFile", "^cufile", "^cufile", "cufile.h", {0}},
    {"cuDNN", "^cudnn", "^cudnn", "cudnn.h", {0}},
    {"cuTENSOR", "^cutensor", "^cutensor", "cutensor.h", {0}},
    {"CUPTI", "^(cupti|nvperf|cuda_stdint|generated_)", "^(cupti|nvperf)", "cupti.h", {0}},
    {"NCCL", "^nccl", "^nccl", "nccl.h", {0}},
    {"NPP", "^npp", "^npp", "npp.h", {0}},
    {"nvJPEG", "^nvjpeg", "^nvjpeg", "nvjpeg.h", {0}},
    {"NVRTC", "^nvrtc", "^nvrtc", "nvrtc.h",
     .packages = {"nvrtc", "cuda-nvrtc", "cuda-nvrtc-dev", "nvidia-cuda-nvrtc", {"cuda_nvrtc"}}},
    {"nvJitLink", "^nvJitLink", "^nvJitLink", "nvJitLink.h", {0}},
    {"nvFatbin", "^nvFatbin", "^nvfatbin", "nvFatbin.h", {0}},
    {"the PTX compiler library", "^nvPTXCompiler", "^nvptxcompiler", "nvPTXCompiler.h", {0}},
    {"libNVVM", "^nvvm", "^nvvm", "nvvm.h",
     .packages = {"nvvm", NULL, NULL, "nvidia-nvvm", {"libnvvm"}}},
    {"NVTX", "^(nvtx|nvToolsExt)", "^(nvtx|nvToolsExt)", "nvtx3/nvToolsExt.h", {0}},
    {"NVML", "^nvml", "^nvidia-ml", "nvml.h", {0}},
    {"OpenCL", "^CL/", "^OpenCL", "CL/cl.h", {0}},
    {"the profiler API", "^(cuda_profiler_api|cudaProfiler)\\.h", NULL, "cuda_profiler_api.h", {0}},
    {"the debugger API", "^(cudadebugger|cudacoredump|cuda_?gdb)", NULL, "cudadebugger.h", {0}},
    {"the CUDA runtime",
     "^(cuda\\w*\\.h|cuComplex|cooperative_groups|mma\\.h|nvfunctional|sm_\\d+_|"
     "(builtin|channel|common|device|driver|host|library|math|surface|texture|vector)_\\w*"
     "(types|functions|descriptor|parameters|config|defines|constants)\\.h)",
     "^cud(art|adevrt)", "cuda_runtime_api.h",
     .packages = {"cudart", NULL, "cuda-cudart-dev", "nvidia-cuda-runtime", {"cuda_cudart"}}},
};

const Packages *component_packages(const char *id) {
  for (size_t i = 0; i < G_N_ELEMENTS(components); i++)
    if (!g_strcmp0(components[i].packages.id, id))
      return &components[i].packages;
  return NULL;
}

const Component *component_of_header(const char *header) {
  for (size_t i = 0; i < G_N_ELEMENTS(components); i++)
    if (components[i].headers && text_matches(components[i].headers, header))
      return &components[i];
  return NULL;
}

const Component *component_of_library(const char *library) {
  for (size_t i = 0; i < G_N_ELEMENTS(components); i++)
    if (components[i].libraries && text_matches(components[i].libraries, library))
      return &components[i];
  return NULL;
}

gboolean component_is_installed(const Component *component, const GPtrArray *includes) {
  FOR_EACH (char, dir, includes) {
    g_autofree char *path = g_build_filename(dir, component->mark, NULL);
    if (files_is_file(path))
      return TRUE;
  }
  return FALSE;
}
