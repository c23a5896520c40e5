#pragma once

// What the user sees of long work, and how they stop it.

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace covey::cli {

/// One stage of work, and its clock. If standard error is a terminal and the stage takes more than
/// half a second, a bar shows there until the stage ends.
class Activity {
 public:
  explicit Activity(std::string title);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  /// Sets how much is done, from 0 to 1. Until then the bar only shows life. Any thread may call.
  void advance(double share, std::string note = {});

  [[nodiscard]] double seconds() const;

 private:
  void draw_until_done();

  std::string title_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::condition_variable wake_;
  double share_ = -1;
  std::string note_;
  bool is_done_ = false;
  std::thread painter_;
};

/// While it lives, the first Ctrl-C only asks for a stop. A second one ends the program.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

  [[nodiscard]] static bool is_stop_asked();

 private:
  void (*previous_)(int);
};

}  // namespace covey::cli
