#include "episode_files.h"

#include "core/require.h"
#include "io/log_reader.h"
#include "knr/core/limits.h"

namespace knr {
namespace {

std::string Header(const std::vector<std::vector<std::string>>& groups) {
  CsvWriter csv;
  for (const auto& names : groups) {
    for (const std::string& name : names) csv.Text(name);
  }
  csv.EndRow();
  return csv.text();
}

}  // namespace

std::vector<std::string> EpisodeColumns() {
  return {"episode",
          "steps",
          "return",
          "oracle_return",
          "regret",
          "cumulative_regret",
          "information_gain",
          "effective_dimension",
          "beta",
          "seconds"};
}

Vector ToRow(const EpisodeResult& r) {
  return {
      1.0 * r.episode,     1.0 * r.steps,      r.total_reward,        r.oracle_reward, r.regret,
      r.cumulative_regret, r.information_gain, r.effective_dimension, r.beta,          r.seconds};
}

RegretCurve ReadEpisodes(const std::filesystem::path& path) {
  const Matrix rows = ReadColumns(path, EpisodeColumns());
  RegretCurve curve;
  for (int i = 0; i < rows.rows(); ++i) {
    const ConstVectorRef r = rows[i];
    Require(r[0] == i + 1 && r[1] >= 1 && r[1] <= kMaxSteps && std::isfinite(r[2]),
            "{} is damaged at episode {}", path.string(), i + 1);
    curve.push_back(
        {i + 1, static_cast<int>(r[1]), r[2], r[3], r[4], r[5], r[6], r[7], r[8], r[9]});
  }
  return curve;
}

std::vector<std::string> NumberedColumns(const std::string& prefix, int count) {
  std::vector<std::string> names(count);
  for (int i = 0; i < count; ++i) names[i] = prefix + std::to_string(i);
  return names;
}

std::string EpisodesHeader() { return Header({EpisodeColumns()}); }

std::string EpisodesRow(const EpisodeResult& result) {
  CsvWriter csv;
  csv.Numbers(ToRow(result)).EndRow();
  return csv.text();
}

std::string TrajectoriesHeader(const Problem& problem) {
  return Header({{"episode", "step"},
                 NumberedColumns("x", problem.observations.size()),
                 NumberedColumns("u", problem.controls.size()),
                 {"reward"}});
}

std::string TrajectoryRows(int number, const Episode& episode) {
  CsvWriter csv;
  for (int t = 0; t < episode.steps(); ++t) {
    csv.Number(number).Number(t).Numbers(episode.observations[t]).Numbers(episode.controls[t]);
    csv.Number(episode.rewards[t]).EndRow();
  }
  return csv.text();
}

Vector Column(const RegretCurve& curve, double EpisodeResult::* member) {
  Vector values;
  for (const EpisodeResult& result : curve) values.push_back(result.*member);
  return values;
}

}  // namespace knr
