// probe.title: Graph dependency calls take an array of edge data
// probe.link: https://github.com/eyalroz/cuda-api-wrappers/issues/750
// probe.tags: headers removed
// probe.workaround: Pass a null pointer for the edge data, before the count.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Make one node of a graph wait for another, giving no data for the edge.
#include <cuda.h>
CUresult order(CUgraph graph, CUgraphNode first, CUgraphNode then) {
  return cuGraphAddDependencies(graph, &first, &then, 1);
}
