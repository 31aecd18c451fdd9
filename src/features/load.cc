#include "core/require.h"
#include "knr/features/network.h"
#include "loaders.h"
#include "polynomial.h"
#include "sigmoids.h"

namespace knr {
namespace {

FeaturePtr FindCustom(const std::string& name, std::span<const FeaturePtr> maps) {
  for (const FeaturePtr& map : maps) {
    if (!map) continue;
    if (map->name() == name && map->parts().empty()) return map;
    if (FeaturePtr found = FindCustom(name, map->parts())) return found;
  }
  return nullptr;
}

FeaturePtr Rebuild(const Record& record, const std::vector<FeaturePtr>& custom) {
  const auto child = [&](int i) {
    return LoadFeatures(record.GetChild(std::to_string(i)), custom);
  };
  const std::string& name = record.GetText("name");
  if (record.Has("custom")) {
    if (FeaturePtr found = FindCustom(name, custom)) return found;
    Fail(
        "the saved model needs the custom feature map \"{}\"; pass it when loading, or name it in "
        "model.map",
        name);
  }
  const int inputs = record.GetInt("inputs");
  if (name == "fourier") return LoadFourier(record);
  if (name == "nystrom") return LoadNystrom(record);
  if (name == "network") {
    return NetworkFeatures(Network::Load(record.GetChild("network")), record.GetInt("layers"));
  }
  if (name == "sigmoids") return SigmoidFeatures(inputs, record.GetMatrix("units"));
  if (name == "identity") return IdentityFeatures(inputs);
  if (name == "squares") return SquareFeatures(inputs);
  if (name == "polynomial") return PolynomialFeatures(inputs, record.GetInt("degree"));
  if (name == "one-hot") {
    return OneHotFeatures(record.GetVector("lower"), record.GetVector("upper"),
                          record.GetInts("cells"));
  }
  if (name == "scale") return Scale(child(0), record.GetVector("factors"));
  if (name == "product") return Product(child(0), child(1));
  if (name == "composition") return Compose(child(0), child(1));
  if (name == "columns")
    return OnColumns(child(0), inputs, LoadColumns(record.GetMatrix("columns")));
  Require(name == "concatenation", "the saved model has the unknown feature map \"{}\"", name);
  std::vector<FeaturePtr> parts;
  while (record.Has(std::format("{}.name", parts.size()))) {
    parts.push_back(child(static_cast<int>(parts.size())));
  }
  return Concatenate(parts);
}

}  // namespace

FeaturePtr LoadFeatures(const Record& record, const std::vector<FeaturePtr>& custom) {
  FeaturePtr map = Rebuild(record, custom);
  const int inputs = record.GetInt("inputs"), size = record.GetInt("size");
  Require(map->inputs() == inputs && map->size() == size,
          "the feature map \"{}\" has {} inputs and {} features, but was saved with {} and {}",
          map->name(), map->inputs(), map->size(), inputs, size);
  return map;
}

}  // namespace knr
