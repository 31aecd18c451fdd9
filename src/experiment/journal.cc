#include "journal.h"

#include "core/require.h"
#include "episode_files.h"
#include "io/log_reader.h"
#include "knr/core/simd.h"
#include "knr/experiment/outcome.h"
#include "knr/io/record.h"
#include "result_folder.h"
#include "sources.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

constexpr char kCheckpointFile[] = "checkpoint.knr";

// Moves a run's files into a folder that is named after its version. The summary goes first and
// the checkpoint last, so that a move that is cut short is taken up again.
fs::path SetAside(const fs::path& folder, const std::string& version) {
  const std::string name = SafeName("version-" + version);
  fs::path aside = folder / name;
  for (int count = 2; fs::exists(aside / kCheckpointFile); ++count) {
    aside = folder / std::format("{}-{}", name, count);
  }
  fs::create_directory(aside);
  fs::copy_file(folder / kConfigFile, aside / kConfigFile, fs::copy_options::overwrite_existing);
  for (const char* file :
       {kSummaryFile, kReportFile, kModelFile, kEpisodesFile, kTrajectoriesFile, kCheckpointFile}) {
    if (fs::exists(folder / file)) fs::rename(folder / file, aside / file);
  }
  return aside;
}

}  // namespace

Journal::Journal(const fs::path& folder, const Problem& problem, Settings sources, bool can_replay)
    : folder_(folder),
      controls_(problem.controls.size()),
      sources_(std::move(sources)),
      episodes_(folder / kEpisodesFile),
      trajectories_(folder / kTrajectoriesFile) {
  if (fs::exists(folder / kCheckpointFile)) Resume(can_replay);
  const bool fresh = !fs::exists(folder / kCheckpointFile);
  if (fresh) fs::remove(folder / kSummaryFile);
  episodes_.Append(fresh ? EpisodesHeader() : "");
  trajectories_.Append(fresh ? TrajectoriesHeader(problem) : "");
}

void Journal::Resume(bool can_replay) {
  Record saved;
  try {
    saved = Record::Load(folder_ / kCheckpointFile, "checkpoint");
    if (saved.GetText("version") != Version()) {
      set_aside_ = SetAside(folder_, saved.GetText("version"));
      return;
    }
    Require(saved.GetText("simd") == InstructionSet(), "the run used simd={}, not {}",
            saved.GetText("simd"), InstructionSet());
    episodes_.Resume(saved.GetText("episodes"));
    trajectories_.Resume(saved.GetText("trajectories"));
  } catch (const Error& error) {
    Fail("cannot resume: {}. Nothing was changed. Removing {} makes --resume compute the run again",
         error.what(), (folder_ / kCheckpointFile).string());
  }
  Settings sources;
  for (int i = 0; saved.Has(std::format("sources.{}.name", i)); ++i) {
    sources[saved.GetText(std::format("sources.{}.name", i))] =
        saved.GetText(std::format("sources.{}.value", i));
  }
  RequireSameSources(sources, sources_, folder_);
  if (can_replay) return;
  set_aside_ = SetAside(folder_, Version());
  episodes_ = GrowingFile(folder_ / kEpisodesFile);
  trajectories_ = GrowingFile(folder_ / kTrajectoriesFile);
}

RegretCurve Journal::Replay(
    const std::function<void(const EpisodeResult&, ConstMatrixRef)>& visit) const {
  RegretCurve curve = ReadEpisodes(folder_ / kEpisodesFile);
  const Matrix controls = ReadColumns(folder_ / kTrajectoriesFile, NumberedColumns("u", controls_));
  int first = 0;
  for (const EpisodeResult& result : curve) {
    Require(first + result.steps <= controls.rows(), "{} lacks episode {}",
            (folder_ / kTrajectoriesFile).string(), result.episode);
    visit(result, controls.Rows(first, result.steps));
    first += result.steps;
  }
  return curve;
}

void Journal::Commit(const EpisodeResult& result, const Episode& episode, bool last) {
  // Waiting for the disk would take longer than many an episode.
  const bool wait = last || since_disk_.Seconds() > 1;
  if (wait) since_disk_ = {};
  const Durability durability = wait ? Durability::kDisk : Durability::kProcess;
  trajectories_.Append(TrajectoryRows(result.episode, episode), durability);
  episodes_.Append(EpisodesRow(result), durability);
  Record record;
  record.Set("version", Version());
  for (int i = 0; const auto& [name, value] : sources_) {
    record.Set(std::format("sources.{}.name", i), name);
    record.Set(std::format("sources.{}.value", i++), ToString(value));
  }
  record.Set("simd", InstructionSet());
  record.Set("episodes", episodes_.Mark());
  record.Set("trajectories", trajectories_.Mark());
  record.Save(folder_ / kCheckpointFile, "checkpoint", durability);
}

}  // namespace knr
