// probe.title: A qualified specialization of a variable template reaches the host compiler garbled
// probe.link: https://github.com/nlohmann/json/issues/3907
// probe.tags: front-end
// probe.workaround: Write the specialization inside the namespace.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++20 -c
// Specialize another namespace's variable template by a name that starts at the global scope.
namespace traits { template <class T> inline constexpr bool is_view = false; }
template <class T> struct Window {};
template <class T> inline constexpr bool ::traits::is_view<Window<T>> = true;
