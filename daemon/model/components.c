#include "model/components.h"

#include "base/files.h"
#include "base/list.h"
#include "base/text.h"

// The first match counts, so the runtime's wide pattern comes last.
static const Component components[] = {
    {"CUB", "^cub/", NULL, "cub/version.cuh"},
    {"Thrust", "^thrust/", NULL, "thrust/version.h"},
    {"libcu++", "^(cuda|nv)/", NULL, "cuda/std/type_traits"},
    {"nvcc's headers", "^crt/|^fatbinary", NULL, "crt/host_config.h"},
    {"cuBLAS", "^(cublas|nvblas)", "^(cublas|nvblas)", "cublas_v2.h"},
    {"cuFFT", "^(cufft|cudalibxt)", "^cufft", "cufft.h"},
    {"cuRAND", "^curand", "^curand", "curand.h"},
    {"cuSOLVER", "^cusolver", "^cusolver", "cusolverDn.h"},
    {"cuSPARSELt", "^cusparseLt", "^cusparseLt", "cusparseLt.h"},
    {"cuSPARSE", "^cusparse", "^cusparse", "cusparse.h"},
    {"cuFile", "^cufile", "^cufile", "cufile.h"},
    {"cuDNN", "^cudnn", "^cudnn", "cudnn.h"},
    {"cuTENSOR", "^cutensor", "^cutensor", "cutensor.h"},
    {"CUPTI", "^(cupti|nvperf|cuda_stdint|generated_)", "^(cupti|nvperf)", "cupti.h"},
    {"NCCL", "^nccl", "^nccl", "nccl.h"},
    {"NPP", "^npp", "^npp", "npp.h"},
    {"nvJPEG", "^nvjpeg", "^nvjpeg", "nvjpeg.h"},
    {"NVRTC", "^nvrtc", "^nvrtc", "nvrtc.h"},
    {"nvJitLink", "^nvJitLink", "^nvJitLink", "nvJitLink.h"},
    {"nvFatbin", "^nvFatbin", "^nvfatbin", "nvFatbin.h"},
    {"the PTX compiler library", "^nvPTXCompiler", "^nvptxcompiler", "nvPTXCompiler.h"},
    {"libNVVM", "^nvvm", "^nvvm", "nvvm.h"},
    {"NVTX", "^(nvtx|nvToolsExt)", "^(nvtx|nvToolsExt)", "nvtx3/nvToolsExt.h"},
    {"NVML", "^nvml", "^nvidia-ml", "nvml.h"},
    {"OpenCL", "^CL/", "^OpenCL", "CL/cl.h"},
    {"the profiler API", "^(cuda_profiler_api|cudaProfiler)\\.h", NULL, "cuda_profiler_api.h"},
    {"the debugger API", "^(cudadebugger|cudacoredump|cuda_?gdb)", NULL, "cudadebugger.h"},
    {"the CUDA runtime",
     "^(cuda\\w*\\.h|cuComplex|cooperative_groups|mma\\.h|nvfunctional|sm_\\d+_|"
     "(builtin|channel|common|device|driver|host|library|math|surface|texture|vector)_\\w*"
     "(types|functions|descriptor|parameters|config|defines|constants)\\.h)",
     "^cud(art|adevrt)", "cuda_runtime_api.h"},
};

const Component *component_of_header(const char *header) {
  for (size_t i = 0; i < G_N_ELEMENTS(components); i++)
    if (text_matches(components[i].headers, header))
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
