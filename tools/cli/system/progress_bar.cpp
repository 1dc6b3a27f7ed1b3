#include "tools/cli/system/progress_bar.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/printable.hpp"

#include <cstdio>
#include <cstdlib>

#include <sys/ioctl.h>
#include <unistd.h>

namespace dslc::cli {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

bool standard_error_can_redraw() {
    const char* const terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t terminal_columns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string short_duration(double seconds) {
    if (seconds < 100) return formatted("{:.0f} s", seconds);
    return seconds < 100 * 60 ? formatted("{:.0f} min", seconds / 60) : formatted("{:.0f} h", seconds / 3600);
}

std::string bar_text(const Progress& progress, double seconds) {
    constexpr std::size_t width = 20;
    const double done = progress.blocks == 0 ? 0
                                             : static_cast<double>(progress.blocks_done) /
                                                   static_cast<double>(progress.blocks);
    const std::string time =
        done > 0 ? short_duration(seconds / done - seconds) + " left" : short_duration(seconds) + " so far";
    return formatted("simulating [{:<{}}] {:.0f}%, {} of {}, {}",
                     std::string(static_cast<std::size_t>(done * width), '#'), width, 100 * done,
                     with_commas(progress.blocks_done), counted(progress.blocks, "block"), time);
}

} // namespace

ProgressBar::ProgressBar(bool is_wanted) : is_enabled_(is_wanted && standard_error_can_redraw()) {}

void ProgressBar::show(const Progress& progress) {
    draw([&](double seconds) { return bar_text(progress, seconds); });
}

void ProgressBar::show(const std::string& kernel, const ProveProgress& progress) {
    draw([&](double seconds) {
        const std::string settled = progress.obligations == 0
                                        ? ""
                                        : formatted("{} of {} checks, ", with_commas(progress.settled),
                                                    with_commas(progress.obligations));
        return formatted("proving {}: {}{} launches searched, {}", kernel, settled,
                         with_commas(progress.launches_searched), short_duration(seconds));
    });
}

void ProgressBar::show(const TuneProgress& progress) {
    draw([&](double seconds) {
        constexpr std::array stages{"compiling", "checking", "timing"};
        return formatted("{}: {} of {}, {}", stages.at(static_cast<std::size_t>(progress.stage)),
                         with_commas(progress.done), counted(progress.total, "variant"),
                         short_duration(seconds));
    });
}

void ProgressBar::draw(const std::function<std::string(double)>& text) {
    constexpr double quiet_seconds = 0.5;
    if (!start_) start_ = Clock::now();
    const double seconds = std::chrono::duration<double>(Clock::now() - *start_).count();
    if (!is_enabled_ || seconds < quiet_seconds) return;
    // A line that wrapped could not be erased.
    const std::string line = erase_line + printable(text(seconds)).substr(0, terminal_columns() - 1);
    std::fputs(line.c_str(), stderr);
    is_drawn_ = true;
}

void ProgressBar::erase() {
    if (is_drawn_) std::fputs(erase_line, stderr);
    is_drawn_ = false;
}

} // namespace dslc::cli
