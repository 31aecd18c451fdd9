#include "knr/core/internal/require.h"
#include "knr/model/model.h"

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
  if (prior_.features) record.Set("prior.features", prior_.features->Save());
  if (prior_.nominal) record.Set("prior.nominal", true);
  record.Set("posterior", posterior_.Save());
  if (basis_) {
    record.Set("basis", basis_->Save());
    record.Set("data", data_);
    record.Set("fitted_rows", fitted_rows_);
    record.Set("evidence_rows", evidence_rows_);
    record.Set("straying", straying_);
    record.Set("fitted_residuals", fitted_residuals_);
  }
  return record;
}

Model Model::Load(const Record& record, const Prior& custom) {
  ModelOptions options;
  FieldsOf("", options).Set(record.GetSettings("options"));
  Prior prior{.noise = record.GetNumber("prior.noise"),
              .weight_deviation = record.GetNumber("prior.weight_deviation"),
              .weight_bound = record.GetNumber("prior.weight_bound")};
  if (record.Has("prior.features.name")) {
    prior.features = LoadFeatures(record.GetChild("prior.features"), {custom.features});
  }
  if (record.Has("prior.nominal")) {
    Require(custom.nominal != nullptr,
            "the saved model learned the error of a nominal model; pass that when loading");
    prior.nominal = custom.nominal;
  }

  Model model(record.GetSpace("observations"), record.GetSpace("controls"), prior, options);
  model.posterior_ = Posterior::Load(record.GetChild("posterior"));
  if (model.basis_) {
    model.basis_->Restore(record.GetChild("basis"));
    model.data_ = record.GetMatrix("data", -1, model.data_.cols());
    model.fitted_rows_ = record.GetInt("fitted_rows");
    model.evidence_rows_ = record.GetInt("evidence_rows");
    model.fitted_residuals_ = record.GetVector("fitted_residuals", model.states());
    model.straying_ = record.GetNumber("straying");
    model.Track(model.data_);
  }
  Require(model.posterior_.features() == model.features()->size() &&
              model.posterior_.outputs() == model.states(),
          "the saved posterior does not fit the saved features");
  return model;
}

Model Model::Load(const std::filesystem::path& path, const Prior& custom) {
  return Load(Record::Load(path, "model"), custom);
}

}  // namespace knr
