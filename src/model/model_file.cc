#include "core/require.h"
#include "knr/model/model.h"
#include "regression.h"

namespace knr {

Record Model::Save() const {
  ModelOptions options = options_;
  Record record;
  record.Set("observations", observations_);
  record.Set("controls", controls_);
  record.Set("options", FieldsOf("", options).Get());
  record.Set("prior.noise", prior_.noise);
  record.Set("prior.weight_deviation", prior_.weight_deviation);
  record.Set("prior.weight_bound", prior_.weight_bound);
  if (!prior_.scales.empty()) record.Set("prior.scales", prior_.scales);
  if (prior_.blocks) record.Set("prior.blocks", true);
  if (prior_.features) record.Set("prior.features", prior_.features->Save());
  if (prior_.nominal) record.Set("prior.nominal", true);
  record.Set("regression", regression_->Save());
  record.Set("envelope", envelope_.Save());
  if (outliers_ > 0) record.Set("outliers", outliers_);
  record.Set("findings", findings_.Save());
  return record;
}

Model Model::Load(const Record& record, const Prior& custom) {
  ModelOptions options;
  FieldsOf("", options).Set(record.GetSettings("options"));
  Prior prior{.noise = record.GetNumber("prior.noise"),
              .weight_deviation = record.GetNumber("prior.weight_deviation"),
              .weight_bound = record.GetNumber("prior.weight_bound")};
  if (record.Has("prior.scales")) prior.scales = record.GetVector("prior.scales");
  prior.blocks = record.Has("prior.blocks");
  if (record.Has("prior.features.name")) {
    prior.features = LoadFeatures(record.GetChild("prior.features"), {custom.features});
  }
  if (record.Has("prior.nominal")) {
    Require(custom.nominal != nullptr,
            "the saved model learned the error of a nominal model; pass that when loading");
    prior.nominal = custom.nominal;
  }

  Model model(record.GetSpace("observations"), record.GetSpace("controls"), prior, options);
  model.regression_->Restore(record.GetChild("regression"));
  model.envelope_.Restore(record.GetChild("envelope"));
  if (record.Has("outliers")) model.outliers_ = record.GetInt("outliers");
  model.findings_ = Findings::Load(record.GetChild("findings"), model.states());
  return model;
}

Model Model::Load(const std::filesystem::path& path, const Prior& custom) {
  return Load(Record::Load(path, "model"), custom);
}

}  // namespace knr
