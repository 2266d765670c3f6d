#include "model/components.h"
#include "model/cell.h"

// The first match counts, so the runtime's wide pattern comes last.
static const Component components[] = {
    {"nvcc",
     .packages = {"nvcc", "cuda-nvcc-impl", "cuda-nvcc-dev", "nvidia-cuda-nvcc", {"cuda_nvcc"}}},
    {"g++", .packages = {.id = AXIS_HOST_COMPILER, .conda = "gxx" CONDA_PLATFORM}},
    {"nvdisasm",
     .packages = {"nvdisasm", "cuda-nvdisasm", NULL, "nvidia-cuda-nvdisasm", {"cuda_nvdisasm"}}},
    // Most releases have no cuda_compat, but the whole driver holds the same libraries.
    {"the driver",
     .packages =
         {"driver", "cuda-compat-impl", "cuda-driver-dev", NULL, {"cuda_compat", "nvidia_driver"}}},
    // CCCL's package holds the next three.
    {"CCCL", .packages = {"cccl", NULL, "cuda-cccl", "nvidia-cuda-cccl", {"cuda_cccl"}}},
    {"CUB", "^cub/", NULL, "cub/version.cuh", .packages = {0}},
    {"Thrust", "^thrust/", NULL, "thrust/version.h", .packages = {0}},
    {"libcu++", "^(cuda|nv)/", NULL, "cuda/std/type_traits", .packages = {0}},
    {"nvcc's headers", "^crt/|^fatbinary", NULL, "crt/host_config.h",
     .packages = {"crt", NULL, "cuda-crt-dev", "nvidia-cuda-crt", {"cuda_crt"}}},
    {"cuBLAS", "^(cublas|nvblas)", "^(cublas|nvblas)", "cublas_v2.h",
     .packages = {"cublas", "libcublas", "libcublas-dev", "nvidia-cublas", {"libcublas"}},
     .list = "cublas", .links = "cublas cublasLt"},
    {"cuFFT", "^(cufft|cudalibxt)", "^cufft", "cufft.h",
     .packages = {"cufft", "libcufft", "libcufft-dev", "nvidia-cufft", {"libcufft"}},
     .list = "cufft", .links = "cufft cufftw"},
    {"cuRAND", "^curand", "^curand", "curand.h",
     .packages = {"curand", "libcurand", "libcurand-dev", "nvidia-curand", {"libcurand"}},
     .list = "curand", .links = "curand"},
    {"cuSOLVER", "^cusolver", "^cusolver", "cusolverDn.h",
     .packages = {"cusolver", "libcusolver", "libcusolver-dev", "nvidia-cusolver", {"libcusolver"}},
     .list = "cusolver", .links = "cusolver", .needs = "cublas cusparse nvjitlink"},
    {"cuSPARSELt", "^cusparseLt", "^cusparseLt", "cusparseLt.h", .packages = {0}},
    {"cuSPARSE", "^cusparse", "^cusparse", "cusparse.h",
     .packages = {"cusparse", "libcusparse", "libcusparse-dev", "nvidia-cusparse", {"libcusparse"}},
     .list = "cusparse", .links = "cusparse", .needs = "nvjitlink"},
    {"cuFile", "^cufile", "^cufile", "cufile.h", .packages = {0}},
    {"cuDNN", "^cudnn", "^cudnn", "cudnn.h",
     .packages = {"cudnn", "cudnn", "libcudnn libcudnn-dev", "nvidia-cudnn", {NULL}},
     .list = "cudnn"},
    {"cuTENSOR", "^cutensor", "^cutensor", "cutensor.h", .packages = {0}},
    {"CUPTI", "^(cupti|nvperf|cuda_stdint|generated_)", "^(cupti|nvperf)", "cupti.h",
     .packages = {0}},
    {"NCCL", "^nccl", "^nccl", "nccl.h", .packages = {"nccl", "nccl", NULL, "nvidia-nccl", {NULL}},
     .list = "nccl"},
    {"NPP", "^npp", "^npp", "npp.h",
     .packages = {"npp", "libnpp", "libnpp-dev", "nvidia-npp", {"libnpp"}}, .list = "npp",
     .links = "nppc nppial nppicc nppidei nppif nppig nppim nppist nppisu nppitc npps"},
    {"nvJPEG", "^nvjpeg", "^nvjpeg", "nvjpeg.h",
     .packages = {"nvjpeg", "libnvjpeg", "libnvjpeg-dev", "nvidia-nvjpeg", {"libnvjpeg"}},
     .list = "nvjpeg", .links = "nvjpeg"},
    {"NVRTC", "^nvrtc", "^nvrtc", "nvrtc.h",
     .packages = {"nvrtc", "cuda-nvrtc", "cuda-nvrtc-dev", "nvidia-cuda-nvrtc", {"cuda_nvrtc"}},
     .list = LIST_LIBNVRTC, .links = "nvrtc"},
    {"nvJitLink", "^nvJitLink", "^nvJitLink", "nvJitLink.h",
     .packages =
         {"nvjitlink", "libnvjitlink", "libnvjitlink-dev", "nvidia-nvjitlink", {"libnvjitlink"}},
     .list = "nvjitlink", .links = "nvJitLink"},
    {"nvFatbin", "^nvFatbin", "^nvfatbin", "nvFatbin.h", .packages = {0}},
    {"the PTX compiler library", "^nvPTXCompiler", "^nvptxcompiler", "nvPTXCompiler.h",
     .packages = {0}},
    {"libNVVM", "^nvvm", "^nvvm", "nvvm.h",
     .packages = {"nvvm", NULL, NULL, "nvidia-nvvm", {"libnvvm"}}},
    {"NVTX", "^(nvtx|nvToolsExt)", "^(nvtx|nvToolsExt)", "nvtx3/nvToolsExt.h",
     .packages = {"nvtx", "cuda-nvtx", "cuda-nvtx-dev", "nvidia-nvtx", {"cuda_nvtx"}},
     .list = "nvtx", .links = ""},
    {"NVML", "^nvml", "^nvidia-ml", "nvml.h", .packages = {0}},
    {"OpenCL", "^CL/", "^OpenCL", "CL/cl.h", .packages = {0}},
    {"the profiler API", "^(cuda_profiler_api|cudaProfiler)\\.h", NULL, "cuda_profiler_api.h",
     .packages = {"profiler-api",
                  "cuda-profiler-api",
                  "cuda-profiler-api",
                  "nvidia-cuda-profiler-api",
                  {"cuda_profiler_api"}},
     .list = "profiler-api", .links = ""},
    {"the debugger API", "^(cudadebugger|cudacoredump|cuda_?gdb)", NULL, "cudadebugger.h",
     .packages = {0}},
    {"the CUDA runtime",
     "^(cuda\\w*\\.h|cuComplex|cooperative_groups|mma\\.h|nvfunctional|sm_\\d+_|"
     "(builtin|channel|common|device|driver|host|library|math|surface|texture|vector)_\\w*"
     "(types|functions|descriptor|parameters|config|defines|constants)\\.h)",
     "^cud(art|adevrt)", "cuda_runtime_api.h",
     .packages = {"cudart", NULL, "cuda-cudart-dev", "nvidia-cuda-runtime", {"cuda_cudart"}}},
};

const Packages *component_packages(const char *id) {
  for (size_t i = 0; i < G_N_ELEMENTS(components); i++)
    if (!g_strcmp0(components[i].packages.id, id) || !g_strcmp0(components[i].list, id))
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

const Component *component_of_list(const char *list) {
  for (size_t i = 0; list && i < G_N_ELEMENTS(components); i++)
    if (!g_strcmp0(components[i].list, list))
      return &components[i];
  return NULL;
}

GPtrArray *component_libraries(void) {
  GPtrArray *libraries = g_ptr_array_new();
  for (size_t i = 0; i < G_N_ELEMENTS(components); i++)
    if (components[i].list)
      g_ptr_array_add(libraries, (gpointer)&components[i]);
  return libraries;
}

// Other software has names that start alike, such as libcublas_helpers.so.
const Component *component_of_file(const char *path) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  if (!g_str_has_prefix(name, "libcu") && !g_str_has_prefix(name, "libn"))
    return NULL;
  const gboolean is_nvidias = text_matches("^lib(cudnn\\w*|[a-zA-Z]+(_static\\w*)?)(-builtins|-[0-"
                                           "9a-f]{8})?(\\.alt)?\\.(so(\\.[\\d.]+)?|a)$",
                                           name);
  return is_nvidias ? component_of_library(name + strlen("lib")) : NULL;
}

gboolean component_is_of_toolkit(const Component *component) {
  return component &&
         (component->links ||
          !text_matches("^(cuDNN|NCCL|cuTENSOR|cuSPARSELt|OpenCL|NVML)$", component->name));
}
