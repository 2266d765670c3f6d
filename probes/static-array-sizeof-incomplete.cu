// probe.title: A class template's static array of deduced length is taken as incomplete
// probe.link: https://github.com/fastfloat/fast_float/issues/246
// probe.tags: front-end
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Take the size of a constexpr member array, inherited from a template, that is also defined outside its class.
template <class = void> struct Tables { static constexpr unsigned primes[] = {2, 3, 5, 7}; };
template <class T> constexpr unsigned Tables<T>::primes[];
struct Sieve : Tables<> {
  unsigned long bytes() { return sizeof(primes); }
};
