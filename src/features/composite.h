#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/require.h"
#include "knr/features/feature_map.h"

namespace knr {

inline const FeatureMap& RequireMap(const FeaturePtr& map) {
  if (!map) Fail("a feature map is null");
  return *map;
}

// A map made of other maps.
class Composite : public FeatureMap {
 public:
  Composite(std::string name, int inputs, int size, std::vector<FeaturePtr> parts)
      : FeatureMap(inputs, size), name_(std::move(name)), parts_(std::move(parts)) {}

  Batching batching() const final {
    Batching result = Batching::kTiles;
    for (const FeaturePtr& part : parts_) result = Stricter(result, part->batching());
    return result;
  }

  bool differentiable() const final {
    return std::all_of(parts_.begin(), parts_.end(),
                       [](const FeaturePtr& part) { return part->differentiable(); });
  }

  std::string name() const final { return name_; }

  Record Save() const override {
    Record record = Describe();
    for (size_t i = 0; i < parts_.size(); ++i) record.Set(std::to_string(i), parts_[i]->Save());
    return record;
  }

  std::span<const FeaturePtr> parts() const final { return parts_; }

 protected:
  const FeatureMap& part(int i = 0) const { return *parts_[i]; }

 private:
  std::string name_;
  std::vector<FeaturePtr> parts_;
};

}  // namespace knr
