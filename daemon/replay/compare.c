// Two words differ by rounding if they are close as floats, as pairs of 16-bit floats, or as part
// of doubles. Small integers and pointers are never taken for such numbers, since as floats they
// would be denormal or not a number. Closeness is measured against the region's usual size too,
// because cancellation leaves a small result with the error of its large terms.
#include "replay/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FLOAT_TOLERANCE 1e-4
#define DOUBLE_TOLERANCE 1e-10
enum { HALF_ULPS = 2, HALF_EXPONENT = 0x7c00, SMALL_INTEGER = 1 << 24 };

static double as_float(const uint32_t *word) {
  float value;
  memcpy(&value, word, sizeof value);
  return value;
}

static double as_double(const uint32_t *words) {
  double value;
  memcpy(&value, words, sizeof value);
  return value;
}

static bool is_ordinary(double value) { return fabs(value) > 1e-30 && fabs(value) < 1e30; }

// The geometric mean, which outliers move little.
static double usual_size(const uint32_t *words, size_t count, bool as_doubles) {
  double exponents = 0;
  size_t ordinary = 0, with_low_bits = 0;
  for (size_t i = 0; i < count; i += as_doubles ? 2 : 1) {
    const double value = as_doubles ? as_double(words + i) : as_float(words + i);
    if (!is_ordinary(value))
      continue;
    exponents += ilogb(value);
    ordinary++;
    const double low = fabs(as_float(words + i));
    with_low_bits += words[i] + SMALL_INTEGER > 2U * SMALL_INTEGER && !(low > 1e-9 && low < 1e9);
  }
  // A float beside an index or another float looks like a double too, but the low word of a double
  // is seldom either.
  if (!ordinary || (as_doubles && 2 * with_low_bits <= ordinary))
    return 0;
  return ldexp(1, (int)(exponents / (double)ordinary));
}

Comparison compare_begin(const Region *region, const uint32_t *got) {
  return (Comparison){.region = region,
                      .wanted = region->header.has_answer ? region->after : region->before,
                      .got = got,
                      .usual_float = -1};
}

static bool are_close(double a, double b, double usual, double tolerance) {
  return usual > 0 && (is_ordinary(a) || a == 0) && (is_ordinary(b) || b == 0) &&
         fabs(a - b) <= tolerance * fmax(fmax(fabs(a), fabs(b)), usual);
}

static bool are_close_halves(uint32_t a, uint32_t b) {
  for (int shift = 0; shift <= 16; shift += 16) {
    const int ours = (uint16_t)(a >> shift), theirs = (uint16_t)(b >> shift);
    const int exponent = ours & HALF_EXPONENT;
    if (!exponent || exponent == HALF_EXPONENT || abs(ours - theirs) > HALF_ULPS)
      return false;
  }
  return true;
}

static bool is_rounding(Comparison *comparison, size_t word) {
  const uint32_t *wanted = comparison->wanted, *got = comparison->got;
  if (comparison->usual_float < 0) {
    comparison->usual_float = usual_size(wanted, region_words(comparison->region), false);
    comparison->usual_double = usual_size(wanted, region_words(comparison->region), true);
  }
  const size_t pair = word - word % 2;
  return are_close(as_float(wanted + word), as_float(got + word), comparison->usual_float,
                   FLOAT_TOLERANCE) ||
         are_close(as_double(wanted + pair), as_double(got + pair), comparison->usual_double,
                   DOUBLE_TOLERANCE) ||
         are_close_halves(wanted[word], got[word]);
}

bool compare_next(Comparison *comparison, size_t *word) {
  const Region *region = comparison->region;
  for (; *word < region_words(region); ++*word) {
    if (comparison->wanted[*word] == comparison->got[*word] ||
        (region->checked && !region->checked[*word]))
      continue;
    if (!is_rounding(comparison, *word))
      return true;
    comparison->saw_rounding = true;
  }
  return false;
}
