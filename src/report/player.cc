#include "player.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <map>
#include <optional>

#include "core/text.h"

namespace knr {
namespace {

constexpr double kWidth = 520, kHeight = 300, kMargin = 14;
constexpr int kMostFrames = 400;

// Each player holds, for each frame, one path for each pen; the script only switches between them.
constexpr std::string_view kScript = R"js(<script>
for (const player of document.querySelectorAll(".player")) {
  const frames = player.dataset.frames.split(";"), steps = Number(player.dataset.steps);
  const paths = player.querySelectorAll(".moving");
  const [button, slider, label] = ["button", "input", "output"].map(s => player.querySelector(s));
  let timer = 0;
  const show = frame => {
    slider.value = frame;
    frames[frame].split("|").forEach((d, i) => paths[i].setAttribute("d", d));
    label.textContent = "step " + Math.round(frame * steps / (frames.length - 1));
  };
  const play = on => {
    clearInterval(timer);
    const delay = Math.min(200, Math.max(25, 8000 / frames.length));
    timer = on ? setInterval(() => show((Number(slider.value) + 1) % frames.length), delay) : 0;
    button.textContent = on ? "Pause" : "Play";
  };
  button.onclick = () => play(!timer);
  slider.oninput = () => { play(false); show(Number(slider.value)); };
  show(0);
  play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
}
</script>)js";

// Fits shapes into the picture, at one scale for both axes.
class View {
 public:
  void Include(const std::vector<Shape>& shapes) {
    for (const Shape& s : shapes) {
      left_ = std::min({left_, s.x - s.radius, s.x2 - s.radius});
      right_ = std::max({right_, s.x + s.radius, s.x2 + s.radius});
      bottom_ = std::min({bottom_, s.y - s.radius, s.y2 - s.radius});
      top_ = std::max({top_, s.y + s.radius, s.y2 + s.radius});
    }
  }

  // Shapes are strokes with round ends, and those of one pen share a path.
  using Pen = std::pair<int, double>;  // colour and width
  Pen PenOf(const Shape& s, double thin) const {
    return {s.color, s.radius == 0 ? thin : std::max(2.0, std::round(2 * Scale() * s.radius))};
  }

  // The `d` of an SVG path for each pen, added to `paths`.
  using Paths = std::map<Pen, std::string>;
  Paths Draw(const std::vector<Shape>& shapes, double thin, Paths paths = {}) const {
    const auto point = [&](double x, double y) {
      return std::format("{:.1f},{:.1f}", kWidth / 2 + Scale() * (x - (left_ + right_) / 2),
                         kHeight / 2 - Scale() * (y - (bottom_ + top_) / 2));
    };
    for (const Shape& s : shapes) {
      if (!std::isfinite(s.x + s.y + s.x2 + s.y2 + s.radius)) continue;
      paths[PenOf(s, thin)] += "M" + point(s.x, s.y) + "L" + point(s.x2, s.y2);
    }
    return paths;
  }

 private:
  double Scale() const {
    return std::min((kWidth - 2 * kMargin) / std::max(right_ - left_, 1e-12),
                    (kHeight - 2 * kMargin) / std::max(top_ - bottom_, 1e-12));
  }

  double left_ = std::numeric_limits<double>::infinity(), right_ = -left_;
  double bottom_ = left_, top_ = right_;
};

// In each pen's colour, unless another is given.
std::string Layers(const View::Paths& paths, std::optional<int> color, std::string_view more = "") {
  std::string layers;
  for (const auto& [pen, path] : paths) {
    layers += std::format(R"(<path d="{}" stroke="{}" stroke-width="{}"{}/>)", path,
                          Color(color.value_or(pen.first)), pen.second, more);
  }
  return layers;
}

std::string Picture(std::string_view title, const Scene& scene, const View& view,
                    std::string_view layers) {
  return std::format(
      R"(<figcaption>{0}</figcaption><svg width="{1}" height="{2}" viewBox="0 0 {1} {2}" role="img" )"
      R"(aria-label="{0}" stroke-linecap="round"><rect width="{1}" height="{2}" fill="#f7f7f7"/>{3}{4}</svg>)",
      Escaped(title), kWidth, kHeight, Layers(view.Draw(scene.background, 3), kGrey), layers);
}

}  // namespace

void AddReplays(const Scene& scene, const std::vector<Replay>& replays, Page& page) {
  if (!scene.draw) return;
  page.Heading("Replay");
  const auto frames_of = [&](const Episode& episode) {
    const Matrix& states = episode.true_states();
    const int last = std::min(episode.steps(), kMostFrames);
    std::vector<std::vector<Shape>> frames(last + 1);
    for (int frame = 0; frame <= last; ++frame) {
      frames[frame] =
          scene.draw(states[static_cast<int>(std::int64_t{frame} * episode.steps() / last)]);
    }
    return frames;
  };
  View view;  // one for all, so that they can be compared
  view.Include(scene.background);
  for (const Replay& replay : replays) {
    for (const auto& shapes : frames_of(replay.episode)) view.Include(shapes);
  }
  for (const auto& [title, episode] : replays) {
    const std::vector<std::vector<Shape>> frames = frames_of(episode);
    const double thin = frames[0].size() > 10 ? 2 : 5;
    View::Paths pens;
    for (const auto& shapes : frames) {
      for (const Shape& shape : shapes) pens[view.PenOf(shape, thin)] = "";
    }
    std::vector<std::string> paths(frames.size());
    for (size_t i = 0; i < frames.size(); ++i) {
      for (const auto& [pen, path] : view.Draw(frames[i], thin, pens)) paths[i] += path + "|";
      if (!paths[i].empty()) paths[i].pop_back();
    }
    page.Markup(std::format(
        R"(<figure class="player" data-steps="{}" data-frames="{}">{}<div class="controls"><button>Play</button>)"
        R"(<input type="range" max="{}" value="0" aria-label="step"><output></output></div></figure>)",
        episode.steps(), Joined(paths, ";"),
        Picture(
            title, scene, view,
            Layers(view.Draw(frames.back(), thin, pens), {}, R"( class="moving" opacity="0.85")")),
        paths.size() - 1));
  }
  page.Markup(kScript);
}

void AddMap(const Scene& scene, const std::set<std::array<double, 2>>& visited, const Episode& path,
            Page& page) {
  std::vector<Shape> places, moves;
  places.reserve(visited.size());
  for (const auto& [x, y] : visited) places.push_back(Shape::Line(x, y, x, y));
  const Matrix& x = path.observations;
  const int stride = 1 + path.steps() / kMostFrames;
  for (int t = 0; t + stride <= path.steps(); t += stride) {
    moves.push_back(Shape::Line(x(t, 0), x(t, 1), x(t + stride, 0), x(t + stride, 1)));
  }
  View view;
  view.Include(scene.background);
  view.Include(places);
  view.Include(moves);
  page.Markup("<figure>" +
              Picture("Places visited (blue) and the last path (red)", scene, view,
                      Layers(view.Draw(places, places.size() > 100 ? 4 : 18), 5) +
                          Layers(view.Draw(moves, 4), 1)) +
              "</figure>");
}

}  // namespace knr
