// probe.title: An explicit call of a dependent conversion operator reaches g++ 12 garbled
// probe.link: https://github.com/pybind/pybind11/issues/4606
// probe.tags: front-end host-compiler
// probe.workaround: Give the type a local alias and name the operator by that.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Call a conversion operator whose type is a member alias template of a dependent class.
template <class T> struct Box {
  template <class U> using View = U&;
  T held;
  operator T&() { return held; }
};
template <class T> using BoxOf = Box<T>;
template <class T> T& open(BoxOf<T>& box) { return box.operator typename BoxOf<T>::template View<T>(); }
int peek(Box<int>& box) { return open<int>(box); }
