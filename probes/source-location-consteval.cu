// probe.title: std::source_location::current is not a constant expression
// probe.link: https://github.com/boostorg/assert/issues/32
// probe.tags: front-end
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++20 -c
// Take the caller's position as a default argument.
#include <source_location>
unsigned line_of(std::source_location at = std::source_location::current()) { return at.line(); }
unsigned here() { return line_of(); }
