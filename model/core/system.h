#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <array>
#include <cstdint>
#include <filesystem>

/// The calls that differ between Linux and macOS. All other system calls in the program are POSIX.
namespace shardscope {

/// The running program's own file, with links resolved. Empty where the system does not tell.
std::filesystem::path programPath();

/// This process's environment, for posix_spawn().
char** environmentVariables();

/// socketpair() for two local stream sockets that exec() closes. Returns false and sets errno on failure.
bool openSocketPair(std::array<int, 2>& ends);

/// send() on a socket from openSocketPair() that neither waits nor raises SIGPIPE.
ssize_t sendWithoutWaiting(int socket, const char* data, size_t size);

/// When a file's content or attributes last changed, in nanoseconds since 1970.
int64_t changeTimeOf(const struct stat& status);

/// Asks for huge pages behind this memory, if it is large enough and the system has them.
void adviseHugePages(void* memory, size_t bytes);

}  // namespace shardscope
