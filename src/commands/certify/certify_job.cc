// `knr certify`: a stability certificate for a built-in system, for logs, or for a learned loop.
#include <format>
#include <mutex>

#include "commands/commands.h"
#include "core/require.h"
#include "core/stopwatch.h"
#include "experiment/config.h"
#include "experiment/episode_files.h"
#include "experiment/result_folder.h"
#include "io/log_reader.h"
#include "knr/core/limits.h"
#include "knr/core/threads.h"
#include "knr/envs/closed_loops.h"
#include "plots.h"
#include "sources.h"

namespace knr {
namespace {

class Certifying final : public Job {
 public:
  Certifying(const Registry& registry, const Settings& settings)
      : Job("certify"), inputs_(InputsOf(settings)), from_folder_(IsResultFolder(inputs_)) {
    Apply(settings);
    Require(inputs_.empty() != name_.empty(),
            "give a system (pendulum, van-der-pol or minitaur), logs, or the folder of a run");
    if (!name_.empty()) system_ = registry.MakeClosedLoop(name_);
    if (from_folder_) loop_ = LoadLoop(registry, inputs_[0]);
    options_.discrete = from_folder_ || system_.discrete;
    // A sampling planner jitters, and a swing-up moves away from its goal before it gets there.
    if (from_folder_) options_.stride = 0, options_.outliers = 0.01;
    trajectories_ = from_folder_ ? 1000 : system_.trajectories;
    Apply(settings);
    for (const std::string& number : SplitNames(equilibrium_)) {
      const std::optional<double> value = ToNumber(ParseValue(number));
      if (!value) Fail("the equilibrium has \"{}\", which is not a number", number);
      options_.equilibrium.push_back(*value);
    }
    names_ = from_folder_ ? loop_.task.problem.observations.names : system_.states;
    if (from_folder_ && names_.empty())
      names_ = NumberedColumns("x", loop_.task.problem.observations.size());
    if (!inputs_.empty() && !from_folder_) {
      paths_ = ReadPaths(inputs_, log_, options_.equilibrium, dropped_);
      names_ = SplitNames(log_.state);
    }
    if (!safe_.empty()) options_.safe = ReadColumns(safe_, names_);
    if (!unsafe_.empty()) options_.unsafe = ReadColumns(unsafe_, names_);
    if (paths_.empty()) {
      Random random(0);
      const int steps = from_folder_ ? loop_.task.problem.steps : system_.draw(random).rows();
      RequireRoom("the trajectories",
                  24.0 * trajectories_ * steps * static_cast<double>(names_.size()));
    }
    const Path blank = EvenPath(Matrix(5, static_cast<int>(names_.size())), 1);
    paths_.empty() ? CheckPaths({blank, blank}, options_) : CheckPaths(paths_, options_);
  }

  void List(Fields& fields) override {
    fields.Add("seed", options_.seed, "Of the starts, the split and the fit.");
    if (inputs_.empty()) fields.Add("task.name", name_, "pendulum, van-der-pol or minitaur.");
    ListInputs(inputs_, fields);
    if (inputs_.empty() || from_folder_) {
      fields.Add("task.trajectories", trajectories_, 1, 200'000,
                 "How many are simulated, the holdout included.");
    } else {
      fields.AddSection("log", log_);
    }
    fields.AddSection("certify", options_);
    fields.Add("certify.equilibrium", equilibrium_,
               "Numbers, separated by commas. By default 0, or where a learned loop settles.");
    fields.Add("certify.safe", safe_, "A CSV file of safe states, for a barrier.");
    fields.Add("certify.unsafe", unsafe_, "A CSV file of unsafe states, which a barrier needs.");
  }

  JobResult Run(const std::filesystem::path& folder, const Progress& progress) override {
    JobResult result{.report = Page("knr certify " + (from_folder_ ? inputs_[0] : name_)),
                     .table = {{"figure", "value"}}};
    std::string method;
    if (dropped_ > 0) {
      method = std::format("Left out {} rows with an empty cell or a repeated time.", dropped_);
      progress.warn(method);
    }
    if (from_folder_ && options_.equilibrium.empty()) {
      options_.equilibrium = FindGoal(loop_, options_.seed, progress);
      method = "That is where the loop ends up, from the task's own starts.";
    }
    options_.independent = paths_.empty();
    if (paths_.empty()) Simulate(progress);
    options_.poll = [&] { progress.CheckStop(); };
    const Stopwatch stopwatch;
    const Certificate certificate = Certify(paths_, options_);
    result.summary.Set("fit_seconds", stopwatch.Seconds());
    certificate.Save(folder / "certificate.knr");
    if (certificate.repeats > 0) {
      const std::string note = std::format(
          "{} of the {} trajectories are copies or pieces of others, and were joined to them.",
          certificate.repeats, paths_.size());
      progress.warn(note);
      method += (method.empty() ? "" : " ") + note;
    }

    const Claim& claim = certificate.claim;
    for (const auto& [key, value] : claim.Figures()) result.Show(key.c_str(), value);
    result.summary.Set("equilibrium", certificate.equilibrium);
    result.summary.Set("statement", result.note = claim.Statement());
    for (int i = 0; i < std::ssize(certificate.tried); ++i)
      result.summary.Set({"tried", i}, certificate.tried[i]);
    Page& page = result.report;
    page.Paragraph(claim.Statement());
    page.Paragraph(
        std::format("The equilibrium is ({:n:.4g}). {}", certificate.equilibrium, method));
    page.Table(result.table);
    PlotCertificate(certificate, paths_, names_, page);
    page.Heading("On the training trajectories");
    for (const std::string& line : certificate.tried) page.Paragraph(line);
    page.Options(Config());
    return result;
  }

 private:
  void Simulate(const Progress& progress) {
    paths_.resize(trajectories_);
    std::mutex mutex;
    int done = 0;
    ParallelFor(trajectories_, [&](int i, int) {
      progress.CheckStop();
      Random random(options_.seed, "start", i);
      paths_[i] = from_folder_ ? PathOf(loop_, options_.equilibrium, options_.seed, i, progress)
                               : EvenPath(system_.draw(random), system_.dt);
      const std::lock_guard lock(mutex);
      ++done;
      if (done % 20 == 0 || done == trajectories_)
        progress.advance(done, trajectories_, "trajectories");
    });
  }

  std::vector<std::string> inputs_, names_;
  bool from_folder_;
  std::string name_, equilibrium_, safe_, unsafe_;
  int trajectories_ = 0;
  PathOptions log_;
  CertifyOptions options_;
  ClosedLoop system_;
  ClosedLoopTask loop_;
  std::vector<Path> paths_;
  std::int64_t dropped_ = 0;
};

}  // namespace

std::unique_ptr<Job> MakeCertifyJob(const Registry& registry, const Settings& settings) {
  return std::make_unique<Certifying>(registry, settings);
}

}  // namespace knr
