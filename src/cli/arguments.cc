#include "arguments.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <filesystem>

#include "core/require.h"
#include "experiment/config.h"

namespace knr {
namespace {

// The command line as it is read. Flags are only short forms of settings.
class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "knr " + Version());
    app_.require_subcommand(0, 1);
    app_.allow_extras();
    app_.add_subcommand("tasks", "List the tasks")->add_flag("--json", arguments_.json, "As JSON");

    CLI::App* run = AddTaskCommand("run", "Learn a task, and measure regret against the oracle");
    AddText(run, "--agent", "agent.name",
            "thompson, optimistic, mean, random, or a baseline: epsilon-greedy, "
            "explore-then-commit, ensemble, fallback");
    AddNumber(run, "--total-steps", "total_steps", "How many steps in all, in place of --episodes");
    AddText(run, "--label", "label", "What reports call this run");
    AddText(run, "--planner", "planner.name", "mppi, cem, sampling or ddp");
    AddText(run, "--model", "model.file", "A saved model to start from");
    run->add_flag_callback(
        "--no-oracle", [this] { flags_["oracle"] = false; }, "Do not measure regret");
    run->add_flag("--resume", arguments_.job.resume, "Go on with the run in --out, or extend it");

    CLI::App* plan =
        AddTaskCommand("plan", "Compare planners on the true dynamics or a saved model");
    AddText(plan, "--planner", "planner.name", "One or more of mppi,cem,sampling,ddp");
    AddText(plan, "--model", "model.file", "A saved model to plan on");

    CLI::App* fit = AddCommand("fit", "Fit a model to CSV logs, one file a trajectory");
    AddLogArguments(fit);
    AddNumber(fit, "--seed", "seed", "Of the random features");

    CLI::App* score = AddCommand(
        "score", "Measure a model's errors on logs; the columns are by default the fit's");
    AddText(score, "MODEL", "model.file", "A saved model");
    AddLogArguments(score);
    AddNumber(score, "--known", "known", "How many first rows a free run is given; 50 by default");

    CLI::App* adapt = AddCommand("adapt", "Correct a wrong controller online, and measure regret");
    AddText(adapt, "SYSTEM", "task.name", "cartpole, limit-cycle or pendulum");
    AddText(adapt, "--law", "adapt.law", "none, gradient, newton, rls or velocity-gradient");
    AddNumber(adapt, "--runs", "runs", "How many runs");
    AddNumber(adapt, "--steps", "steps", "The length of a run");
    AddSeed(adapt);

    CLI::App* certify = AddCommand("certify", "Learn a stability certificate from trajectories");
    certify->add_option(
        "SOURCE", inputs_,
        "pendulum, van-der-pol or minitaur; CSV logs; or a folder of run or imitate");
    AddStateArguments(certify);
    AddText(certify, "--equilibrium", "certify.equilibrium",
            "Its numbers, separated by commas; by default 0");
    AddSeed(certify);

    CLI::App* imitate = AddCommand("imitate", "Turn an expert into a fast policy");
    imitate->add_option("SOURCE", inputs_,
                        "tunable or laikago; CSV demonstrations; or a folder of run");
    AddText(imitate, "--method", "imitate.method", "bc, smile, dagger, cmile or cmile-agg");
    AddStateArguments(imitate);
    AddControlArguments(imitate);
    AddSeed(imitate);

    CLI::App* sweep = AddCommand("sweep", "Run a grid of runs; run it again to finish it");
    sweep->add_option("FILE", sweep_file_, "A TOML file with `command`, [fixed] and [grid]");
    AddNumber(sweep, "--seed", "seed", "The seed, if it is not in the grid");
    AddNumber(sweep, "--episodes", "episodes", "How many episodes each run has");
    AddNumber(sweep, "--total-steps", "total_steps",
              "How many steps each run has, in place of episodes");
    CLI::Option* shard = sweep->add_option("--shard", shard_, "I/N: run the Ith of every N runs");
    sweep->add_flag("--slurm", arguments_.sweep.slurm, "Submit it as a Slurm job array")
        ->excludes(shard);
    CLI::Option* collect = sweep->add_flag_callback(
        "--collect", [this] { arguments_.sweep.run = false; },
        "Only write the table and the report");
    sweep
        ->add_flag_callback(
            "--no-collect", [this] { arguments_.sweep.collect = false; }, "Only run")
        ->excludes(collect);

    AddCommand("report", "Compare runs and sweeps")->add_option("DIR", inputs_, "Result folders");

    CLI::App* to_c =
        app_.add_subcommand("export", "Write a policy, a model or a certificate as C99");
    to_c->add_option("FILE", arguments_.exported, "A saved .knr file")->required();
    to_c->add_option("--name", arguments_.name, "Of NAME.h and NAME.c; by default the file's");
    to_c->add_option("--out", out_, "The folder for the two; by default the present one");
    to_c->add_flag("--json", arguments_.json, "List the files as JSON");
    to_c->add_flag("--quiet", arguments_.quiet, "Print nothing else");

    CLI::App* options =
        app_.add_subcommand("options", "List the keys that --set and --config take");
    options
        ->add_option("COMMAND", arguments_.job.command,
                     "run, plan, fit, score, adapt, certify or imitate")
        ->required();
    options->add_option("TASK", inputs_, "What the command runs on: a task, a system or a folder")
        ->expected(1);
  }

  std::optional<Arguments> Parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& done) {
      app_.exit(done);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw Error(error.what());
    }
    RefuseExtras();
    arguments_.subcommand = app_.get_subcommands()[0]->get_name();
    const bool is_sweep = arguments_.subcommand == "sweep";
    if (arguments_.subcommand != "options") arguments_.job.command = arguments_.subcommand;

    // Later wins: the file, then --set, then the named flags.
    Settings& settings = arguments_.job.settings;
    if (!config_.empty() && !is_sweep) settings = ReadConfig(config_);
    for (const std::string& assignment : assignments_) Assign(assignment, settings);
    for (const auto& [key, value] : flags_) settings[key] = value;
    if (NamesATask()) settings["task.name"] = std::exchange(inputs_, {})[0];
    if (!inputs_.empty())
      std::erase_if(settings, [](auto& s) { return s.first.starts_with("inputs."); });
    for (size_t i = 0; i < inputs_.size(); ++i)
      settings[std::format("inputs.{}", i + 1)] = inputs_[i];
    arguments_.job.folder = out_;
    if (is_sweep) FillSweep();
    return arguments_;
  }

 private:
  CLI::App* AddCommand(const std::string& name, const std::string& description) {
    CLI::App* command = app_.add_subcommand(name, description);
    command->add_option("--config", config_, "A TOML file of options, such as a saved config.toml");
    command->add_option("--set", assignments_, "section.key=value; `knr options` lists the keys")
        ->allow_extra_args(false);
    command->add_option("--out", out_, "The result folder; by default a new one under runs/");
    AddNumber(command, "--threads", "threads", "By default one a core");
    command->add_flag("--json", arguments_.json, "Print summary.json in place of a table");
    command->add_flag("--quiet", arguments_.quiet, "Show no progress");
    return command;
  }

  CLI::App* AddTaskCommand(const std::string& name, const std::string& description) {
    CLI::App* command = AddCommand(name, description);
    AddText(command, "TASK", "task.name", "One of `knr tasks`, or a TOML file");
    AddNumber(command, "--episodes", "episodes", "How many episodes");
    AddSeed(command);
    return command;
  }

  void AddSeed(CLI::App* command) {
    AddNumber(command, "--seed", "seed", "Every random number follows from it");
  }

  void AddLogArguments(CLI::App* command) {
    command->add_option("LOG", inputs_, "CSV files");
    AddStateArguments(command);
    AddControlArguments(command);
  }

  void AddStateArguments(CLI::App* command) {
    AddText(command, "--state", "log.state", "The state's columns, separated by commas");
    AddText(command, "--angles", "log.angles", "The state's columns that are angles, in radians");
    AddText(command, "--degrees", "log.degrees", "The state's columns that are angles in degrees");
    AddText(command, "--time", "log.time", "A column of times; a restart in it splits a log");
    AddText(command, "--group", "log.group", "A column that tells a file's trajectories apart");
  }

  void AddControlArguments(CLI::App* command) {
    AddText(command, "--control", "log.control", "The control's columns");
    AddNumber(command, "--control-shift", "log.control_shift",
              "The control between rows t and t+1 is in row t+N");
  }

  void AddText(CLI::App* command, const char* name, const char* key, const char* help) {
    command->add_option_function<std::string>(
        name, [this, key](const std::string& text) { flags_[key] = text; }, help);
  }

  void AddNumber(CLI::App* command, const char* name, const char* key, const char* help) {
    command
        ->add_option_function<std::string>(
            name, [this, key](const std::string& text) { flags_[key] = ParseValue(text); }, help)
        ->type_name("N");
  }

  // The source of `certify` and `imitate` is a name, unless it looks like logs or results.
  bool NamesATask() const {
    const std::string& command = arguments_.job.command;
    if (inputs_.size() != 1) return false;
    if (command != "certify" && command != "imitate") return arguments_.subcommand == "options";
    return !arguments_.job.settings.contains("log.state") &&
           inputs_[0].find_first_of("/.") == std::string::npos &&
           !std::filesystem::exists(std::filesystem::path(inputs_[0]) / "config.toml");
  }

  void RefuseExtras() const {
    const std::vector<std::string> extras = app_.remaining(true);
    std::vector<std::string> known;
    if (app_.get_subcommands().empty()) {
      Require(!extras.empty(), "no command is given; try `knr run pendulum`, or `knr --help`");
      for (const CLI::App* command : app_.get_subcommands({})) known.push_back(command->get_name());
      FailUnknown("command", extras[0], known);
    }
    if (extras.empty()) return;
    const auto option =
        std::find_if(extras.begin(), extras.end(), [](auto& e) { return e.starts_with('-'); });
    Require(option != extras.end(), "unexpected argument \"{}\"", extras[0]);
    for (const CLI::Option* other : app_.get_subcommands()[0]->get_options()) {
      if (other->nonpositional()) known.push_back(other->get_name());
    }
    try {
      FailUnknown("option", option->substr(0, option->find('=')), known);
    } catch (const UnknownName& error) {
      Fail("{}\nOther options take --set section.key=value; `knr options` lists them.",
           error.what());
    }
  }

  void FillSweep() {
    SweepRequest& sweep = arguments_.sweep;
    Require(sweep_file_.empty() != config_.empty(), "give one sweep file, as FILE or as --config");
    sweep.file = sweep_file_ + config_;
    sweep.settings = arguments_.job.settings;
    sweep.folder = out_;
    const char* end = shard_.data() + shard_.size();
    const auto first = std::from_chars(shard_.data(), end, sweep.shard);
    Require(
        first.ec == std::errc() && *first.ptr == '/' &&
            std::from_chars(first.ptr + 1, end, sweep.shards) == std::from_chars_result{end, {}},
        "--shard is \"{}\"; it must be I/N, such as 2/8", shard_);
  }

  CLI::App app_{"Learns to control an unknown system from a few trials.", "knr"};
  Arguments arguments_;
  Settings flags_;
  std::vector<std::string> assignments_, inputs_;
  std::string config_, out_, sweep_file_, shard_ = "1/1";
};

}  // namespace

std::optional<Arguments> ParseArguments(int argc, const char* const* argv) {
  return Parser().Parse(argc, argv);
}

}  // namespace knr
