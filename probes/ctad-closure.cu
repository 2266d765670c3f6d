// probe.title: Template argument deduction from a closure is rejected
// probe.link: https://github.com/GridTools/gridtools/issues/1766
// probe.tags: front-end
// probe.workaround: Name the closure first and deduce from the variable.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Deduce a class template's argument from a temporary closure, through a constexpr constructor.
template <class Fn> struct Deferred {
  Fn action;
  constexpr Deferred(const Fn& fn) : action(fn) {}
};
int answer() {
  auto job = Deferred([] { return 6 * 7; });
  return job.action();
}
