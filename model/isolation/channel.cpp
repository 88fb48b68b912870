#include "model/isolation/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace shardscope::isolation {
namespace {

constexpr size_t bufferBytes = 65'536;

/// The bytes that a call moved; 0 where it should be tried again.
size_t bytesMoved(ssize_t result) {
    if (result > 0) return static_cast<size_t>(result);
    if (result < 0 && (errno == EINTR || errno == EAGAIN)) return 0;
    throw Disconnected();
}

}  // namespace

Channel::Channel(int socket) : socket_(socket), input_(bufferBytes), output_(bufferBytes) {
    setp(output_.data(), output_.data() + output_.size());
}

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

bool Channel::hasInput() {
    pollfd request{socket_, POLLIN, 0};
    return gptr() < egptr() || poll(&request, 1, 0) > 0;
}

void Channel::flush() {
    for (const char* next = pbase(); next < pptr();) {
        const size_t sent = bytesMoved(send(socket_, next, pptr() - next, MSG_NOSIGNAL | MSG_DONTWAIT));
        if (sent == 0) waitFor(POLLOUT);
        next += sent;
    }
    setp(output_.data(), output_.data() + output_.size());
}

Channel::int_type Channel::overflow(int_type next) {
    flush();
    return traits_type::eq_int_type(next, traits_type::eof()) ? 0 : sputc(traits_type::to_char_type(next));
}

Channel::int_type Channel::underflow() {
    size_t received = 0;
    while (received == 0) {
        waitFor(POLLIN);
        received = bytesMoved(recv(socket_, input_.data(), input_.size(), MSG_DONTWAIT));
    }
    setg(input_.data(), input_.data(), input_.data() + received);
    return traits_type::to_int_type(input_.front());
}

}  // namespace shardscope::isolation
