// probe.title: Reference to a temporary string exhausts memory
// probe.link: https://github.com/CLIUtils/CLI11/issues/1378
// probe.tags: front-end
// probe.workaround: Declare a string in place of the reference.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++20 -c
// Compile only under a memory cap: affected versions allocate without end.
// A namespace-scope reference that extends the life of a temporary std::string (C++20 constexpr string).
#include <string>
static const std::string& unit_name("metre");
int letters() { return (int)unit_name.size(); }
