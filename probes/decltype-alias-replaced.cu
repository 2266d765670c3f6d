// probe.title: A decltype alias reaches the host compiler as an unrelated libcu++ type
// probe.link: https://github.com/NVIDIA/cccl/issues/1254
// probe.tags: front-end cccl
// probe.workaround: Spell the type out in place of the decltype.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Name a member type through an alias of a decltype, in a file that includes libcu++'s traits.
#include <cuda/std/type_traits>
template <class T> struct Row { using Index = int; };
template <class T> struct Graph { Row<T> row; };
template <class T> struct Matrix {
  Graph<T>* graph;
  int first() {
    using Entries = decltype(graph->row);
    typename Entries::Index i = 0;
    return i;
  }
};
int start(Matrix<int>& m) { return m.first(); }
