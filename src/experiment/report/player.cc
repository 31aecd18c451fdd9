#include "player.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace knr {
namespace {

constexpr double kWidth = 520, kHeight = 300, kMargin = 14;
constexpr int kMostFrames = 400;

// Each player holds one path for each frame; the script only switches between them.
constexpr std::string_view kScript = R"js(<script>
for (const player of document.querySelectorAll(".player")) {
  const frames = player.dataset.frames.split(";"), steps = Number(player.dataset.steps);
  const [path, button, slider, label] = [".moving", "button", "input", "output"].map(s => player.querySelector(s));
  let timer = 0;
  const show = frame => {
    slider.value = frame;
    path.setAttribute("d", frames[frame]);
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
      left_ = std::min({left_, s.x - s.radius, s.x2});
      right_ = std::max({right_, s.x + s.radius, s.x2});
      bottom_ = std::min({bottom_, s.y - s.radius, s.y2});
      top_ = std::max({top_, s.y + s.radius, s.y2});
    }
  }

  // The `d` of an SVG path. A disc is two arcs.
  std::string Path(const std::vector<Shape>& shapes) const {
    const double scale = std::min((kWidth - 2 * kMargin) / std::max(right_ - left_, 1e-12),
                                  (kHeight - 2 * kMargin) / std::max(top_ - bottom_, 1e-12));
    const auto point = [&](double x, double y) {
      return fmt::format("{:.1f},{:.1f}", kWidth / 2 + scale * (x - (left_ + right_) / 2),
                         kHeight / 2 - scale * (y - (bottom_ + top_) / 2));
    };
    std::string path;
    for (const Shape& s : shapes) {
      if (!std::isfinite(s.x + s.y + s.x2 + s.y2 + s.radius)) continue;
      path += "M" + point(s.x - s.radius, s.y);
      const double radius = std::round(scale * s.radius);
      path += s.radius == 0
                  ? "L" + point(s.x2, s.y2)
                  : fmt::format("a{0},{0} 0 0 0 {1},0a{0},{0} 0 0 0 -{1},0", radius, 2 * radius);
    }
    return path;
  }

 private:
  double left_ = std::numeric_limits<double>::infinity(), right_ = -left_;
  double bottom_ = left_, top_ = right_;
};

std::string Layer(std::string_view path, std::string_view color, double width,
                  std::string_view more = "") {
  return fmt::format(R"(<path d="{0}" stroke="{1}" fill="{1}" stroke-width="{2}"{3}/>)", path,
                     color, width, more);
}

std::string Picture(std::string_view title, const Scene& scene, const View& view,
                    std::string_view layers) {
  return fmt::format(
      R"(<figcaption>{0}</figcaption><svg width="{1}" height="{2}" viewBox="0 0 {1} {2}" role="img" )"
      R"(aria-label="{0}" stroke-linecap="round"><rect width="{1}" height="{2}" fill="#f7f7f7"/>{3}{4}</svg>)",
      Escaped(title), kWidth, kHeight, Layer(view.Path(scene.background), Color(kGrey), 3), layers);
}

}  // namespace

void AddReplays(const Scene& scene, const std::vector<Replay>& replays, Page& page) {
  if (!scene.draw) return;
  page.Heading("Replay");
  const auto frames_of = [&](const Episode& episode) {
    const int last = std::min(episode.steps(), kMostFrames);
    std::vector<std::vector<Shape>> frames(last + 1);
    for (int frame = 0; frame <= last; ++frame) {
      frames[frame] = scene.draw(
          episode.observations[static_cast<int>(std::int64_t{frame} * episode.steps() / last)]);
    }
    return frames;
  };
  View view;  // one for all, so that they can be compared
  view.Include(scene.background);
  for (const Replay& replay : replays) {
    for (const auto& shapes : frames_of(replay.episode)) view.Include(shapes);
  }
  for (const auto& [title, episode] : replays) {
    std::vector<std::string> paths;
    for (const auto& shapes : frames_of(episode)) paths.push_back(view.Path(shapes));
    page.Markup(fmt::format(
        R"(<figure class="player" data-steps="{}" data-frames="{}">{}<div class="controls"><button>Play</button>)"
        R"(<input type="range" max="{}" value="0" aria-label="step"><output></output></div></figure>)",
        episode.steps(), fmt::join(paths, ";"),
        Picture(title, scene, view, Layer(paths.back(), Color(0), 5, R"( class="moving")")),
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
                      Layer(view.Path(places), Color(5), places.size() > 100 ? 4 : 18) +
                          Layer(view.Path(moves), Color(1), 4)) +
              "</figure>");
}

}  // namespace knr
