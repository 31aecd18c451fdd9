#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/csv_writer.h"
#include "knr/experiment/episodes.h"

// The formats of episodes.csv and trajectories.csv.
namespace knr {

std::vector<std::string> EpisodeColumns();
Vector ToRow(const EpisodeResult& result);
RegretCurve ReadEpisodes(const std::filesystem::path& path);

// `prefix` followed by 0, 1, ...
std::vector<std::string> NumberedColumns(const std::string& prefix, int count);

std::string EpisodesHeader();
std::string EpisodesRow(const EpisodeResult& result);
std::string TrajectoriesHeader(const Problem& problem);
std::string TrajectoryRows(int number, const Episode& episode);

// One member of each result.
Vector Column(const RegretCurve& curve, double EpisodeResult::* member);

}  // namespace knr
