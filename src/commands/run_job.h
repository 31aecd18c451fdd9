#pragma once

#include "knr/experiment/episodes.h"
#include "report/run_report.h"
#include "task_job.h"

namespace knr {

class Journal;

// `knr run`: an episodic regret experiment. Python's `run` and `learn` are this too.
class Experiment final : public TaskJob {
 public:
  Experiment(const std::string& command, const Registry& registry, const Settings& settings);

  void List(Fields& fields) override;
  JobResult Run(const std::filesystem::path& folder, const Progress& progress) override;
  // The same episodes, with nothing written.
  void RunInMemory(const Progress& progress) { Play(nullptr, progress); }
  // After Run has thrown, makes its folder that of a finished run of the episodes so far.
  void FinishEarly(const std::filesystem::path& folder);

  const RegretCurve& curve() const { return curve_; }
  const std::shared_ptr<Controller>& controller() const { return controller_; }

 private:
  void Resume(const Journal& journal, const Progress& progress);
  void Play(Journal* journal, const Progress& progress);
  JobResult Conclude(const std::filesystem::path& folder);

  bool oracle_ = true;
  int total_steps_ = 0;
  std::string label_, agent_name_ = "thompson";
  AgentOptions options_;
  Registry::ControllerMaker maker_;
  PlannerFactory make_planner_;
  std::shared_ptr<Controller> controller_;
  RegretCurve curve_;
  RunHistory history_{task()};
};

}  // namespace knr
