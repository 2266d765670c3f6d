// probe.title: A folded size_t constant reaches the host compiler as an invalid cast
// probe.link: https://github.com/NVIDIA/TransformerEngine/pull/3194
// probe.tags: front-end
// probe.workaround: Give the constant the type of the template parameter.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Name a local constant in a type alias, in two sibling blocks that one macro call expands to.
#include <cstddef>
template <class T, unsigned N> struct Pack { static constexpr size_t bytes = N * sizeof(T); };
constexpr size_t line = 16;
#define EITHER(...) \
  if (a) { using T = float; constexpr bool wide = false; __VA_ARGS__ } \
  else { using T = float; constexpr bool wide = true; __VA_ARGS__ }
template <bool B> size_t stride(bool a) {
  EITHER(if constexpr (wide) {
    constexpr size_t lanes = line / sizeof(T);
    using P = Pack<T, lanes>;
    return P::bytes;
  })
  return 1;
}
size_t get(bool a) { return stride<true>(a); }
