// probe.title: Internal error on a vector of an unnamed struct
// probe.link: https://github.com/iowarp/clio-core/pull/577
// probe.tags: front-end
// probe.workaround: Give the struct a name.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++20 -c
// A standard container of a typedef'd unnamed struct.
#include <vector>
typedef struct { unsigned long words[4]; } mask_t;
struct Pool { std::vector<mask_t> masks; void reset() { masks.clear(); masks.resize(2); } };
int count() { Pool p; p.reset(); return (int)p.masks.size(); }
