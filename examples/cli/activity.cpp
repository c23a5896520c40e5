#include "activity.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>

#include "text.hpp"

namespace covey::cli {
namespace {

constexpr int bar_width = 24;
constexpr std::string_view erase_line = "\r\x1b[K";

std::atomic<bool> stop_asked = false;

extern "C" void ask_for_stop(int signal) {
  stop_asked = true;
  static_cast<void>(std::signal(signal, SIG_DFL));
}

std::string bar(double share, int frame) {
  std::string cells(bar_width, ' ');
  if (share < 0) return cells.replace(frame % (bar_width - 2), 3, "===");
  std::fill_n(cells.begin(), static_cast<int>(std::min(share, 1.0) * bar_width), '=');
  return cells;
}

}  // namespace

Activity::Activity(std::string title) : title_(std::move(title)) {
  if (isatty(STDERR_FILENO) != 0) painter_ = std::thread([this] { draw_until_done(); });
}

Activity::~Activity() {
  if (!painter_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_done_ = true;
  }
  wake_.notify_one();
  painter_.join();
}

void Activity::advance(double share, std::string note) {
  const std::lock_guard lock(mutex_);
  share_ = std::max(share_, share);
  note_ = std::move(note);
}

double Activity::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

void Activity::draw_until_done() {
  using std::chrono::milliseconds;
  std::unique_lock lock(mutex_);
  int frame = 0;
  while (!wake_.wait_for(lock, milliseconds(frame == 0 ? 500 : 100), [&] { return is_done_; })) {
    std::cerr << join(erase_line, title_, " [", bar(share_, frame++), "] ",
                      static_cast<Index>(seconds()), " s  ", note_);
  }
  if (frame > 0) std::cerr << erase_line;
}

InterruptGuard::InterruptGuard() {
  stop_asked = false;
  previous_ = std::signal(SIGINT, ask_for_stop);
  // A shell makes its background jobs deaf to Ctrl-C, and they must stay so.
  if (previous_ == SIG_IGN) static_cast<void>(std::signal(SIGINT, SIG_IGN));
}

InterruptGuard::~InterruptGuard() { static_cast<void>(std::signal(SIGINT, previous_)); }

bool InterruptGuard::is_stop_asked() { return stop_asked; }

}  // namespace covey::cli
