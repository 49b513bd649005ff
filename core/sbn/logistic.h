#ifndef BELIEFNET_CORE_SBN_LOGISTIC_H_
#define BELIEFNET_CORE_SBN_LOGISTIC_H_

#include <algorithm>
#include <cmath>

namespace beliefnet::sbn {

inline float Logit(float probability) { return std::log(probability / (1 - probability)); }

// log(1 + e^x).
inline float Softplus(float x) { return std::max(x, 0.F) + std::log1p(std::exp(-std::abs(x))); }

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_LOGISTIC_H_
