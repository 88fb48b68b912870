#pragma once

#include <exception>
#include <functional>
#include <stop_token>

namespace shardscope {

/// Thrown out of long work that was cancelled. It is not an Error: nobody needs telling.
struct Cancelled : std::exception {
    const char* what() const noexcept override { return "cancelled"; }
};

/// What long work is given so that it can report progress and be cancelled. The default does neither.
struct Job {
    std::stop_token stop;
    std::function<void(double fraction)> onProgress;  ///< May be called from any thread.

    void checkCancelled() const {
        if (stop.stop_requested()) throw Cancelled();
    }
    void report(double fraction) const {
        checkCancelled();
        if (onProgress) onProgress(fraction);
    }
    /// The same job, for a step whose own progress should not be shown.
    Job silent() const { return {stop, {}}; }
};

}  // namespace shardscope
