#ifndef BELIEFNET_CORE_KERNELS_ACTIVATIONS_H_
#define BELIEFNET_CORE_KERNELS_ACTIVATIONS_H_

// Functions of a whole layer of logits. Arrays are aligned and `size` is padded (see matrix.h).

#include <cstddef>
#include <cstdint>

namespace beliefnet::kernels {

// The logit of padding and of unobserved units: its odds and its mean are exactly 0, so that it
// drops out of every sum and product.
inline constexpr float kLeftOut = -1e30F;

// Sets odds = e^logit and means = sigmoid(logit), and returns the sum of log(1 + e^logit).
// Arrays may be the same, and the means are written last.
double Logistic(const float* logits, size_t size, float* odds, float* means);

// Sets means = softmax(logits) and returns the log of the sum of e^logit. If every logit is left
// out, all of these are 0.
double Softmax(const float* logits, size_t size, float* means);

// The weights of the Polya-Gamma bound: out = tanh(logit / 2) / (2 * logit), which is 1/4 at 0, and
// 0 for a logit that is left out.
void PolyaGammaMeans(const float* logits, size_t size, float* out);

// Independent draws from the standard logistic distribution, which depend on `key` and their index
// alone. A unit whose logit is above its draw is on with probability sigmoid(logit).
void LogisticNoise(uint64_t key, size_t size, float* out);

}  // namespace beliefnet::kernels

#endif  // BELIEFNET_CORE_KERNELS_ACTIVATIONS_H_
