#include "model/io/process/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "model/core/system.h"

namespace shardscope::isolation {
namespace {

/// The bytes that a call moved; 0 where it should be tried again.
size_t bytesMoved(ssize_t result) {
    if (result > 0) return static_cast<size_t>(result);
    if (result < 0 && (errno == EINTR || errno == EAGAIN)) return 0;
    throw Disconnected();
}

}  // namespace

Channel::Channel(int socket) : socket_(socket), input_(bufferBytes), output_(bufferBytes) {}

Channel::~Channel() {
    close(socket_);
}

void Channel::waitFor(short event) {
    for (bool ready = false; !ready;) {
        pollfd request{socket_, event, 0};
        ready = poll(&request, 1, onWait ? tickMilliseconds : -1) > 0;
        if (onWait) onWait(ready);
    }
}

bool Channel::hasInput() const {
    pollfd request{socket_, POLLIN, 0};
    return consumed_ < received_ || poll(&request, 1, 0) > 0;
}

void Channel::sendAll(const char* data, size_t size) {
    for (size_t done = 0; done < size;) {
        const size_t sent = bytesMoved(sendWithoutWaiting(socket_, data + done, size - done));
        if (sent == 0) waitFor(POLLOUT);
        done += sent;
    }
}

size_t Channel::receiveSome(char* into, size_t most) {
    waitFor(POLLIN);
    return bytesMoved(recv(socket_, into, most, MSG_DONTWAIT));
}

void Channel::flush() {
    sendAll(output_.data(), std::exchange(written_, 0));
}

void Channel::writePastBuffer(const char* data, size_t size) {
    flush();
    if (size > bufferBytes) return sendAll(data, size);
    std::memcpy(output_.data(), data, size);
    written_ = size;
}

void Channel::readPastBuffer(char* into, size_t size) {
    for (size_t done = 0; done < size;) {
        if (consumed_ < received_) {
            const size_t part = std::min(size - done, received_ - consumed_);
            std::memcpy(into + done, input_.data() + consumed_, part);
            consumed_ += part;
            done += part;
        } else if (size - done > bufferBytes) {
            done += receiveSome(into + done, size - done);
        } else {
            received_ = receiveSome(input_.data(), bufferBytes);
            consumed_ = 0;
        }
    }
}

}  // namespace shardscope::isolation
