#include "core/require.h"
#include "knr/adaptive/adaptive_controller.h"

namespace knr {

void AdaptiveController::Save(const std::filesystem::path& path) const {
  AdaptiveOptions options = options_;
  Record record;
  record.Set("options", FieldsOf("", options).Get());
  record.Set("features", problem_.features->Save());
  record.Set("controls", problem_.controls);
  record.Set("input_matrix", problem_.input_matrix);
  if (problem_.shared_weights) record.Set("shared_weights", true);
  if (problem_.learns_gain) record.Set("learns_gain", true);
  record.Set("weights", weights_);
  record.Set("scales", scales_);
  record.Set("sums",
             Vector{sums_.steps, sums_.inputs, sums_.features, sums_.residuals, sums_.velocities,
                    sums_.responses, sums_.pushes, sums_.largest_mismatch});
  record.Set("last", last_);
  if (posterior_) record.Set("posterior", posterior_->Save());
  if (posterior_) record.Set("ridges", ridges_);
  record.Save(path, "controller");
}

AdaptiveController AdaptiveController::Load(const std::filesystem::path& path,
                                            const FeaturePtr& custom) {
  const Record record = Record::Load(path, "controller");
  AdaptiveOptions options;
  FieldsOf("", options).Set(record.GetSettings("options"));
  AdaptiveController loaded(
      {LoadFeatures(record.GetChild("features"), {custom}), record.GetSpace("controls"),
       record.GetMatrix("input_matrix"), record.Has("shared_weights"), record.Has("learns_gain")},
      options);
  const int size = loaded.weights_.cols();
  loaded.weights_ = record.GetMatrix("weights", loaded.weights_.rows(), size);
  const Vector& scales = record.GetVector("scales", size);
  for (int f = 0; f < size; ++f) loaded.SetScale(f, scales[f]);
  const Vector& sums = record.GetVector("sums", 8);
  loaded.sums_ = {sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6], sums[7]};
  loaded.last_ = record.GetMatrix("last", 2, loaded.last_.cols());
  if (!loaded.posterior_) return loaded;
  Posterior posterior = Posterior::Load(record.GetChild("posterior"));
  Require(posterior.features() == loaded.posterior_->features() &&
              posterior.outputs() == loaded.posterior_->outputs(),
          "the saved posterior does not fit the saved features");
  loaded.ridges_ = record.GetVector("ridges", posterior.features());
  loaded.posterior_ = std::move(posterior);
  return loaded;
}

}  // namespace knr
