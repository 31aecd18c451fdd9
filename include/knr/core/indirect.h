#pragma once

#include <memory>
#include <utility>

namespace knr {

// A member that is kept on the heap and copied like a value, so that a public header needs only the
// name of its type.
template <typename T>
class Indirect {
 public:
  explicit Indirect(T value) : value_(std::make_unique<T>(std::move(value))) {}
  Indirect(const Indirect& other) : value_(std::make_unique<T>(*other)) {}
  Indirect(Indirect&&) noexcept = default;
  Indirect& operator=(Indirect other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }
  ~Indirect() = default;

  auto& operator*(this auto& self) { return std::forward_like<decltype(self)>(*self.value_); }
  auto* operator->(this auto& self) { return &*self; }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace knr
