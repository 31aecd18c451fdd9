#include "journal.h"

#include "episode_files.h"
#include "knr/core/internal/require.h"
#include "knr/core/simd.h"
#include "knr/experiment/job.h"
#include "knr/io/log_reader.h"
#include "knr/io/record.h"
#include "result_folder.h"

namespace knr {
namespace {

constexpr char kCheckpointFile[] = "checkpoint.knr";

}  // namespace

Journal::Journal(const std::filesystem::path& folder, const Problem& problem)
    : folder_(folder),
      controls_(problem.controls.size()),
      episodes_(folder / kEpisodesFile),
      trajectories_(folder / kTrajectoriesFile) {
  if (!std::filesystem::exists(folder / kCheckpointFile)) {
    episodes_.Append(EpisodesHeader());
    trajectories_.Append(TrajectoriesHeader(problem));
    return;
  }
  try {
    const Record saved = Record::Load(folder / kCheckpointFile, "checkpoint");
    Require(saved.GetText("simd") == InstructionSet(), "the run used simd={}, not {}",
            saved.GetText("simd"), InstructionSet());
    is_older_ = saved.GetText("version") != Version() || saved.Has("older");
    episodes_.Resume(saved.GetText("episodes"));
    trajectories_.Resume(saved.GetText("trajectories"));
  } catch (const Error& error) {
    Fail("cannot resume: {}. Nothing was changed. Removing {} makes --resume compute the run again",
         error.what(), (folder / kCheckpointFile).string());
  }
  episodes_.Append("");
  trajectories_.Append("");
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
  if (is_older_) record.Set("older", true);
  record.Set("simd", InstructionSet());
  record.Set("episodes", episodes_.Mark());
  record.Set("trajectories", trajectories_.Mark());
  record.Save(folder_ / kCheckpointFile, "checkpoint", durability);
}

}  // namespace knr
