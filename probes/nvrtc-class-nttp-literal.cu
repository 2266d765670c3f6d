// probe.title: NVRTC rejects a class-type string literal operator
// probe.link: https://github.com/fmtlib/fmt/issues/3394
// probe.tags: nvrtc front-end quick
// probe.compiler: nvrtc
// probe.flags: -arch=sm_80 -std=c++20 -default-device
// C++20 string literal operator template taking a class-type constant.
template <unsigned N> struct Text {
  char c[N];
  constexpr Text(const char (&s)[N]) : c{} { for (unsigned i = 0; i < N; ++i) c[i] = s[i]; }
};
template <Text T> constexpr unsigned operator""_len() { return sizeof(T.c) - 1; }
static_assert("warp"_len == 4);
__global__ void size(unsigned* out) { *out = 4; }
