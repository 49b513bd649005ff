#include "core/noisy_or/diagnosis/exact.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/noisy_or/graph.h"

namespace beliefnet::noisy_or {
namespace {

// Above this log-probability, what underflow loses is below the rounding error.
constexpr double kSafeLog = -640;
constexpr uint64_t kLogarithmSlowdown = 16;
constexpr size_t kMostEntries = size_t{1} << 25;
constexpr uint64_t kWorkBetweenPolls = 1 << 20;

struct Plain {
  double value = 0;

  static Plain Off(double weight) { return {std::exp(-weight)}; }
  static Plain On(double weight) { return {ProbabilityOf(weight)}; }
  double Log() const { return std::log(value); }
  double Over(Plain whole) const { return value / whole.value; }
  friend Plain operator+(Plain a, Plain b) { return {a.value + b.value}; }
  friend Plain operator*(Plain a, Plain b) { return {a.value * b.value}; }
};

struct Logarithm {
  double value = -kInfinity;

  static Logarithm Off(double weight) { return {-weight}; }
  static Logarithm On(double weight) { return {LogOn(weight)}; }
  double Log() const { return value; }
  double Over(Logarithm whole) const { return std::exp(value - whole.value); }
  friend Logarithm operator+(Logarithm a, Logarithm b) { return {LogAdd(a.value, b.value)}; }
  friend Logarithm operator*(Logarithm a, Logarithm b) { return {a.value + b.value}; }
};

// Calls visit(i, j) for the indices of each pair of entries that differ in the step's bit, which
// is 0 in i and 1 in j. For an edge, only for those in which the parent is on.
template <typename Visit>
void ForPairs(const Plan::Step& step, Visit visit) {
  const size_t size = size_t{1} << step.width;
  const size_t bit = size_t{1} << step.bit;
  const size_t parent = step.action == Plan::Action::kFire ? size_t{1} << step.parent_bit : 0;
  const size_t fixed = bit | parent;
  const size_t run = fixed & -fixed;
  const size_t skipped = fixed | (run - 1);
  for (size_t base = 0; base < size; base = ((base | skipped) + 1) & ~skipped) {
    const size_t first = base | parent;
    for (size_t i = first; i < first + run; ++i) visit(i, i + bit);
  }
}

// Sums out one independent part of a problem at a time.
template <typename Number>
class Eliminator {
 public:
  Eliminator(const Problem& problem, Detail detail, const WorkContext& work, Solution& solution)
      : problem_(problem), detail_(detail), work_(work), solution_(solution) {}

  // Returns the part's log-probability, or nothing if it is too large or cancelled.
  std::optional<double> Forward(std::span<const Plan::Step> steps) {
    size_t width = 0;
    size_t taped = 0;
    for (const Plan::Step& step : steps) {
      width = std::max<size_t>(width, step.width);
      taped += TapeLength(step);
    }
    if ((size_t{1} << width) + taped > kMostEntries) return std::nullopt;
    table_.resize(size_t{1} << width);
    tape_.resize(taped);
    head_ = tape_.data();
    table_[0] = Number::Off(0);
    for (const Plan::Step& step : steps) {
      if (Cancelled(step)) return std::nullopt;
      Record(step);
      Apply(step);
    }
    total_ = table_[0];
    return total_.Log();
  }

  // Follows Forward. The table now holds, for each state, the probability of what is to come.
  bool Backward(std::span<const Plan::Step> steps) {
    table_[0] = Number::Off(0);
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      if (Cancelled(*step)) return false;
      Replay(*step);
      ApplyTransposed(*step);
    }
    return true;
  }

 private:
  // A step that takes the entries (zero, one) to (zero * stay, zero * rise + one * keep).
  struct Mix {
    Number stay;
    Number rise;
    Number keep;
  };

  Mix MixOf(const Plan::Step& step) const {
    if (step.action == Plan::Action::kFire) {
      const double weight = problem_.edges[step.subject].weight;
      return {Number::Off(weight), Number::On(weight), Number::Off(0)};
    }
    const Problem::Node& node = problem_.nodes[step.subject];
    const Number keep = Number::Off(node.cost);
    return {node.present ? Number() : Number::Off(node.leak), Number::On(node.leak) * keep, keep};
  }

  void Apply(const Plan::Step& step) {
    Number* table = table_.data();
    if (step.action == Plan::Action::kOpen) {
      std::fill_n(table + (size_t{1} << step.width), size_t{1} << step.width, Number());
    } else if (step.action == Plan::Action::kClose) {
      Number* out = table;
      ForPairs(step, [&](size_t zero, size_t one) { *out++ = table[zero] + table[one]; });
    } else {
      ForPairs(step, [table, mix = MixOf(step)](size_t zero, size_t one) {
        const Number before = table[zero];
        table[zero] = before * mix.stay;
        table[one] = before * mix.rise + table[one] * mix.keep;
      });
    }
  }

  void ApplyTransposed(const Plan::Step& step) {
    Number* table = table_.data();
    if (step.action == Plan::Action::kClose) {
      // Spreading from the upper half downwards never overwrites an entry before it is read.
      const size_t half = size_t{1} << (step.width - 1);
      const Number* in = table + half;
      std::copy_n(table, half, table + half);
      ForPairs(step, [&](size_t zero, size_t one) { table[zero] = table[one] = *in++; });
    } else if (step.action != Plan::Action::kOpen) {
      ForPairs(step, [table, mix = MixOf(step)](size_t zero, size_t one) {
        const Number after = table[one];
        table[zero] = table[zero] * mix.stay + after * mix.rise;
        table[one] = after * mix.keep;
      });
    }
  }

  // The tape keeps, for each event whose probability is wanted, its mass just after its step.
  bool WantsMarginal(const Plan::Step& step) const {
    return detail_ != Detail::kEvidence && step.action == Plan::Action::kSettle &&
           !problem_.nodes[step.subject].present;
  }
  bool WantsFiring(const Plan::Step& step) const {
    return detail_ == Detail::kFirings &&
           (step.action == Plan::Action::kFire || step.action == Plan::Action::kSettle);
  }
  size_t TapeLength(const Plan::Step& step) const {
    const size_t pairs = (size_t{1} << step.width) / (step.action == Plan::Action::kFire ? 4 : 2);
    return pairs * (WantsMarginal(step) + WantsFiring(step));
  }

  void Record(const Plan::Step& step) {
    if (TapeLength(step) == 0) return;
    const Mix mix = MixOf(step);
    const auto record = [&, table = table_.data()](Number if_zero, Number if_one) {
      Number* out = head_;
      ForPairs(step, [&](size_t zero, size_t one) {
        *out++ = table[zero] * if_zero + table[one] * if_one;
      });
      head_ = out;
    };
    if (WantsMarginal(step)) record(mix.rise, mix.keep);
    if (WantsFiring(step))
      record(mix.rise, step.action == Plan::Action::kFire ? mix.rise : Number());
  }

  void Replay(const Plan::Step& step) {
    head_ -= TapeLength(step);
    const Number* in = head_;
    const auto probability = [&, table = table_.data()] {
      Number sum;
      ForPairs(step, [&](size_t, size_t one) { sum = sum + *in++ * table[one]; });
      return sum.Over(total_);
    };
    if (WantsMarginal(step)) solution_.marginals[step.subject] = probability();
    if (WantsFiring(step)) {
      (step.action == Plan::Action::kFire ? solution_.fired : solution_.unprompted)[step.subject] =
          probability();
    }
  }

  bool Cancelled(const Plan::Step& step) {
    unpolled_ += uint64_t{1} << step.width;
    if (unpolled_ < kWorkBetweenPolls) return false;
    unpolled_ = 0;
    return work_.Cancelled();
  }

  const Problem& problem_;
  const Detail detail_;
  const WorkContext& work_;
  Solution& solution_;
  std::vector<Number> table_;
  std::vector<Number> tape_;
  Number* head_ = nullptr;
  Number total_;
  uint64_t unpolled_ = 0;
};

}  // namespace

std::optional<double> SolveExactly(const Problem& problem, const Plan& plan, Detail detail,
                                   uint64_t max_work, const WorkContext& work, Solution& solution) {
  if (detail != Detail::kEvidence) solution.marginals.assign(problem.size(), 1);
  if (detail == Detail::kFirings) {
    solution.fired.resize(problem.edges.size());
    solution.unprompted.resize(problem.size());
  }
  Eliminator<Plain> plain(problem, detail, work, solution);
  Eliminator<Logarithm> careful(problem, detail, work, solution);
  double log_evidence = problem.log_scale;
  uint64_t careful_work = 0;
  for (auto first = plan.steps.begin(); first != plan.steps.end();) {
    const std::span part(first,
                         std::ranges::find(first + 1, plan.steps.end(), 0, &Plan::Step::width));
    first += std::ssize(part);
    std::optional<double> log_part = plain.Forward(part);
    const bool underflows = log_part && *log_part < kSafeLog;
    if (underflows) {
      for (const Plan::Step& step : part) careful_work += kLogarithmSlowdown << step.width;
      if (careful_work > max_work) return std::nullopt;
      log_part = careful.Forward(part);
    }
    if (!log_part) return std::nullopt;
    log_evidence += *log_part;
    if (detail == Detail::kEvidence) continue;
    if (!(underflows ? careful.Backward(part) : plain.Backward(part))) return std::nullopt;
  }
  return log_evidence;
}

}  // namespace beliefnet::noisy_or
