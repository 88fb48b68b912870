#include "model/io/process/child.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "model/core/error.h"
#include "model/core/system.h"

namespace shardscope::isolation {
namespace {

[[noreturn]] void failToStart(int cause) {
    fail("cannot start a process to read files: {}", std::generic_category().message(cause));
}

/// The child's end, then the parent's.
std::array<int, 2> socketPair() {
    std::array<int, 2> ends{};
    if (!openSocketPair(ends)) failToStart(errno);
    return ends;
}

}  // namespace

std::unique_ptr<Child> Child::spawn(std::vector<std::string> command) {
    std::vector<char*> arguments(command.size() + 1);
    for (size_t n = 0; n < command.size(); ++n) arguments[n] = command[n].data();
    const auto [theirs, ours] = socketPair();
    auto child = std::make_unique<Child>(ours);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs, STDIN_FILENO);
    pid_t pid = -1;
    const int cause =
        posix_spawnp(&pid, arguments.front(), &actions, nullptr, arguments.data(), environmentVariables());
    posix_spawn_file_actions_destroy(&actions);
    close(theirs);
    if (cause != 0) failToStart(cause);
    child->pid_ = pid;
    return child;
}

std::unique_ptr<Child> Child::fork(const std::function<void()>& life) {
    const auto [theirs, ours] = socketPair();
    auto child = std::make_unique<Child>(ours);
    child->pid_ = ::fork();
    const int cause = errno;
    if (child->pid_ == 0) {
        close(ours);
        dup2(theirs, STDIN_FILENO);
        life();
        _exit(0);
    }
    close(theirs);
    if (child->pid_ < 0) failToStart(cause);
    return child;
}

int Child::stop() {
    if (pid_ <= 0) return 0;
    const pid_t pid = std::exchange(pid_, -1);
    kill(pid, SIGKILL);
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

}  // namespace shardscope::isolation
