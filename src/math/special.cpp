#include "math/special.h"

#include "math/random.h"

/* As constant expressions, Boost's tables are copied to the stack at every look-up. */
#include <boost/math/tools/config.hpp>
#undef BOOST_MATH_HAVE_CONSTEXPR_TABLES
#undef BOOST_MATH_CONSTEXPR_TABLE_FUNCTION
#define BOOST_MATH_CONSTEXPR_TABLE_FUNCTION

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <boost/random/normal_distribution.hpp>
#include <charconv>
#include <cmath>

namespace {
namespace bm = boost::math;
namespace bp = boost::math::policies;

using quiet_policy =
    bp::policy<bp::domain_error<bp::ignore_error>, bp::pole_error<bp::ignore_error>,
               bp::overflow_error<bp::ignore_error>, bp::evaluation_error<bp::ignore_error>,
               bp::rounding_error<bp::ignore_error>, bp::promote_double<false>>;
using student = bm::students_t_distribution<double, quiet_policy>;
const quiet_policy QUIET{};

/* Boost's root finders throw whatever the policy says. */
template <typename Function> double or_nan(Function function) noexcept {
    try {
        return function();
    } catch (...) {
        return NAN;
    }
}

/* from_chars does not say at which end of the range a number fell off. */
bool is_tiny(const char *first, const char *last) {
    const char *mark = std::find_if(first, last, [](char c) { return c == 'e' || c == 'E'; });
    const char *leading = std::find_if(first, mark, [](char c) { return c > '0' && c <= '9'; });
    double exponent = 0;
    for (const char *c = mark; c < last; c++)
        if (*c >= '0' && *c <= '9') exponent = 10 * exponent + (*c - '0');
    if (mark < last && mark[1] == '-') exponent = -exponent;
    return static_cast<double>(std::find(first, mark, '.') - leading) + exponent < 0;
}

struct engine {
    using result_type = uint64_t;
    static constexpr uint64_t min() { return 0; }
    static constexpr uint64_t max() { return UINT64_MAX; }
    uint64_t operator()() const { return cr_random_bits(random); }
    cr_random *random;
};
} // namespace

#define GUARDED(expression) return or_nan([=] { return expression; })

double cr_log_gamma(double x) { GUARDED(bm::lgamma(x, QUIET)); }
double cr_digamma(double x) { GUARDED(bm::digamma(x, QUIET)); }
double cr_trigamma(double x) { GUARDED(bm::trigamma(x, QUIET)); }

double cr_normal_cdf(double x) { return std::erfc(-x * M_SQRT1_2) / 2; }
double cr_normal_quantile(double probability) {
    GUARDED(-M_SQRT2 * bm::erfc_inv(2 * probability, QUIET));
}

double cr_t_cdf(double df, double x) {
    if (std::isinf(df) || std::isinf(x)) return cr_normal_cdf(x);
    GUARDED(bm::cdf(student(df), x));
}
double cr_t_quantile(double df, double probability) {
    if (std::isinf(df)) return cr_normal_quantile(probability);
    GUARDED(bm::quantile(student(df), probability));
}

double cr_gamma_cdf(double shape, double x) { GUARDED(bm::gamma_p(shape, x, QUIET)); }
double cr_gamma_survival(double shape, double x) { GUARDED(bm::gamma_q(shape, x, QUIET)); }
double cr_gamma_quantile(double shape, double probability) {
    GUARDED(bm::gamma_p_inv(shape, probability, QUIET));
}
double cr_gamma_upper_quantile(double shape, double survival) {
    GUARDED(bm::gamma_q_inv(shape, survival, QUIET));
}
double cr_gamma_ratio(double x, double delta) { GUARDED(bm::tgamma_delta_ratio(x, delta, QUIET)); }

double cr_random_normal(cr_random *random) {
    engine bits{random};
    return boost::random::normal_distribution<double>()(bits);
}

const char *cr_parse_double(const char *first, const char *last, double *value) {
    std::from_chars_result result = std::from_chars(first, last, *value);
    if (result.ec == std::errc::result_out_of_range)
        *value = std::copysign(is_tiny(first, result.ptr) ? 0 : HUGE_VAL, *first == '-' ? -1 : 1);
    return result.ptr;
}

size_t cr_print_double(char *out, double value) {
    return static_cast<size_t>(std::to_chars(out, out + CR_DOUBLE_CHARS, value).ptr - out);
}
