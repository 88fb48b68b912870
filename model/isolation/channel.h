#pragma once

#include <functional>
#include <stdexcept>
#include <streambuf>
#include <vector>

namespace shardscope::isolation {

/// The other process has gone.
struct Disconnected : std::runtime_error {
    Disconnected() : std::runtime_error("disconnected") {}
};

/// A buffered stream over one end of a socket pair, which it owns. Large results pass through it piece by piece, so
/// that one process decodes while the other encodes and neither holds a second copy.
class Channel : public std::streambuf {
public:
    static constexpr int tickMilliseconds = 10;

    explicit Channel(int socket);
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() override;

    int socket() const { return socket_; }
    void flush();
    /// Whether reading would go ahead without waiting.
    bool hasInput();

    /// Called after each wait for the socket, with whether it became ready or a tick ran out. It may throw. Without
    /// it, a wait lasts for as long as it takes.
    std::function<void(bool ready)> onWait;

protected:
    int_type underflow() override;
    int_type overflow(int_type next) override;

private:
    void waitFor(short event);

    int socket_;
    std::vector<char> input_;
    std::vector<char> output_;
};

}  // namespace shardscope::isolation
