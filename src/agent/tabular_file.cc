#include <ranges>

#include "core/require.h"
#include "knr/agent/tabular_agent.h"

namespace knr {

Record TabularAgent::Save() const {
  Matrix rows(0, 5);
  for (const auto& [pair, outcomes] : std::views::enumerate(table_)) {
    for (const Outcome& outcome : outcomes) {
      rows.AppendRow(Vector{static_cast<double>(pair), 1.0 * outcome.next, outcome.count,
                            outcome.reward, outcome.doubted.value_or(std::nan(""))});
    }
  }
  AgentOptions options = options_;
  Record record;
  record.Set("options", FieldsOf("", options).Get());
  record.Set("observations", problem_.observations);
  record.Set("controls", problem_.controls);
  if (problem_.cost) record.Set("cost", true);
  record.Set("episode", episode_);
  record.Set("table", rows);
  record.Set("rewards", Vector{least_, most_, squares_});
  return record;
}

TabularAgent TabularAgent::Load(const Record& record, const Problem& code) {
  Require(record.Has("cost") == (code.cost != nullptr),
          "pass a cost or reward function when loading if, and only if, the saved agent had one");
  AgentOptions options;
  FieldsOf("", options).Set(record.GetSettings("options"));
  TabularAgent agent({record.GetSpace("observations"), record.GetSpace("controls"), code.cost},
                     options);
  agent.episode_ = record.GetInt("episode");
  const Vector& rewards = record.GetVector("rewards", 3);
  agent.least_ = rewards[0], agent.most_ = rewards[1], agent.squares_ = rewards[2];
  const Matrix& rows = record.GetMatrix("table", -1, 5);
  for (int i = 0; i < rows.rows(); ++i) {
    const ConstVectorRef row = rows[i];
    Require(row[0] >= 0 && row[0] < static_cast<double>(agent.table_.size()) &&
                row[1] >= kTerminated && row[1] < static_cast<double>(agent.values_.size()) &&
                row[2] >= 0 && row[2] < 0x1p53 && std::isfinite(row[3]),
            "row {} of the saved table is damaged", i);
    agent.table_[static_cast<size_t>(row[0])].push_back(
        {static_cast<int>(row[1]), row[2], row[3],
         std::isnan(row[4]) ? std::nullopt : std::optional(row[4])});
  }
  return agent;
}

}  // namespace knr
