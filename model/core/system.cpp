#include "model/core/system.h"

#include <sys/socket.h>

#ifdef __APPLE__
#include <crt_externs.h>
#include <fcntl.h>
#include <mach-o/dyld.h>

#include <climits>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace shardscope {

#ifdef __APPLE__

std::filesystem::path programPath() {
    std::array<char, PATH_MAX> path{};
    auto size = static_cast<uint32_t>(path.size());
    if (_NSGetExecutablePath(path.data(), &size) != 0) return {};
    std::error_code unknown;
    return std::filesystem::canonical(path.data(), unknown);
}

char** environmentVariables() {
    return *_NSGetEnviron();
}

bool openSocketPair(std::array<int, 2>& ends) {
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return false;
    for (const int end : ends) {
        const int on = 1;
        setsockopt(end, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
        fcntl(end, F_SETFD, FD_CLOEXEC);
        // On macOS, send() ignores MSG_DONTWAIT.
        fcntl(end, F_SETFL, O_NONBLOCK);
    }
    return true;
}

ssize_t sendWithoutWaiting(int socket, const char* data, size_t size) {
    return send(socket, data, size, 0);
}

int64_t changeTimeOf(const struct stat& status) {
    return status.st_ctimespec.tv_sec * int64_t{1'000'000'000} + status.st_ctimespec.tv_nsec;
}

void adviseHugePages(void* /*memory*/, size_t /*bytes*/) {}

#else

std::filesystem::path programPath() {
    std::error_code unknown;
    return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

char** environmentVariables() {
    return environ;
}

bool openSocketPair(std::array<int, 2>& ends) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
}

ssize_t sendWithoutWaiting(int socket, const char* data, size_t size) {
    return send(socket, data, size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

int64_t changeTimeOf(const struct stat& status) {
    return status.st_ctim.tv_sec * int64_t{1'000'000'000} + status.st_ctim.tv_nsec;
}

void adviseHugePages(void* memory, size_t bytes) {
    constexpr size_t hugePage = size_t{2} << 20;
    if (bytes < 2 * hugePage) return;
    const size_t misaligned = -reinterpret_cast<uintptr_t>(memory) % hugePage;
    madvise(static_cast<char*>(memory) + misaligned, bytes - misaligned, MADV_HUGEPAGE);
}

#endif

}  // namespace shardscope
