#include "model/io/process/isolated_reader.h"

#include <mutex>

#include "model/io/process/ending.h"
#include "model/io/process/wire.h"

namespace shardscope::isolation {
namespace {

/// Watches one call's waits. It counts ticks and does not read the clock, so a suspended program loses no time.
class Watch {
public:
    Watch(Channel& channel, const std::string& file, std::chrono::milliseconds silence, const Job& job)
        : channel_(channel), file_(file), silence_(silence), job_(job) {
        channel_.onWait = [this](bool ready) { afterWait(ready); };
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { channel_.onWait = nullptr; }

    /// Passes progress on until another reply comes.
    Reply awaitReply() {
        awaiting_ = true;
        auto reply = receive<Reply>(channel_);
        for (; reply == Reply::Progress; reply = receive<Reply>(channel_)) {
            const auto fraction = receive<double>(channel_);
            if (job_.onProgress && !job_.stop.stop_requested()) job_.onProgress(fraction);
        }
        awaiting_ = false;
        return reply;
    }

private:
    void afterWait(bool ready) {
        if (job_.stop.stop_requested()) cancel();
        silentTicks_ = ready ? 0 : silentTicks_ + 1;
        if (silentTicks_ * Channel::tickMilliseconds < silence_.count()) return;
        fail("{}: reading it stalled for longer than the limit of {} s", file_,
             std::chrono::duration<double>(silence_).count());
    }

    /// A child that stops when asked is kept, since zooming cancels often and starting another is slow.
    void cancel() {
        constexpr int waitsOfGrace = 3;
        if (!awaiting_ || ++waitsSinceCancel_ > waitsOfGrace) throw Cancelled();
        if (waitsSinceCancel_ == 1) sendMessage(channel_, Request::Cancel);
    }

    Channel& channel_;
    const std::string& file_;
    std::chrono::milliseconds silence_;
    const Job& job_;
    bool awaiting_ = false;
    int64_t silentTicks_ = 0;
    int waitsSinceCancel_ = 0;
};

/// A reader's own Error about a file, after which its child still answers.
struct Refusal : Error {
    using Error::Error;
};

class IsolatedReader : public Reader {
public:
    IsolatedReader(ChildFactory start, std::vector<std::unique_ptr<Child>> started, std::chrono::milliseconds silence)
        : start_(std::move(start)), silence_(silence), idle_(std::move(started)) {}

    CallResult answer(const Call& call, const Job& job) override {
        job.checkCancelled();
        const std::string& file = locationOf(call).file;
        std::unique_ptr<Child> child = acquire(file);
        std::optional<CallResult> result;
        for (;; child = start_()) {
            try {
                result = converse(child->channel(), call, job);
                break;
            } catch (const Disconnected&) {
                job.checkCancelled();
                const int status = child->stop();
                // An earlier file may have corrupted this child, so only a fresh one's death is reported.
                if (!child->used || ranOutOfTime(status)) fail("{}: {}", file, causeOfEnding(status));
            } catch (const Refusal&) {
                // HDF5 is no longer to be trusted once it has met a damaged file. Our own readers are, and starting
                // them anew for each unreadable array of a checkpoint would parse its metadata every time.
                child->lastFile = file;
                if (const std::string& format = locationOf(call).format; !format.empty() && format != "hdf5")
                    release(std::move(child));
                throw;
            }
        }
        child->lastFile = file;
        release(std::move(child));
        if (!result) throw Cancelled();
        return std::move(*result);
    }

    size_t concurrency() const override { return readingThreads; }

private:
    /// Nothing if the child gave up when asked to.
    std::optional<CallResult> converse(Channel& channel, const Call& call, const Job& job) {
        const std::string& file = locationOf(call).file;
        Watch watch(channel, file, silence_, job);
        sendMessage(channel, Request::Call, call);
        switch (watch.awaitReply()) {
            case Reply::Result:
                return receive<CallResult>(channel);
            case Reply::Cancelled:
                return std::nullopt;
            case Reply::Failure:
                throw Refusal(receive<std::string>(channel));
            case Reply::Bug:
                fail("{}: {}", file, bugText(receive<std::string>(channel)));
            case Reply::OutOfMemory:
                fail("{}: it is damaged, or reading it needs more memory than the limit", file);
            default:
                throw Disconnected();
        }
    }

    /// Prefers an idle child that may still have the file parsed, and then the one that was used last.
    std::unique_ptr<Child> acquire(const std::string& file) {
        std::unique_lock lock(mutex_);
        if (idle_.empty()) {
            lock.unlock();
            return start_();
        }
        auto chosen = std::ranges::find(idle_, file, &Child::lastFile);
        if (chosen == idle_.end()) --chosen;
        std::unique_ptr<Child> child = std::move(*chosen);
        idle_.erase(chosen);
        return child;
    }

    void release(std::unique_ptr<Child> child) {
        child->used = true;
        const std::scoped_lock lock(mutex_);
        if (idle_.size() < 2 * readingThreads) idle_.push_back(std::move(child));
    }

    ChildFactory start_;
    std::chrono::milliseconds silence_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Child>> idle_;
};

}  // namespace

std::shared_ptr<Reader> makeIsolatedReader(ChildFactory start, std::vector<std::unique_ptr<Child>> started,
                                           std::chrono::milliseconds silence) {
    return std::make_shared<IsolatedReader>(std::move(start), std::move(started), silence);
}

}  // namespace shardscope::isolation
