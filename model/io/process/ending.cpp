#include "model/io/process/ending.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

namespace shardscope::isolation {
namespace {

constexpr std::array crashSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

bool isInsideHdf5() {
    bool inside = false;
    const auto look = [](_Unwind_Context* frame, void* found) {
        Dl_info object{};
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as integers.
        const bool isKnown = dladdr(reinterpret_cast<void*>(_Unwind_GetIP(frame)), &object) != 0;
        if (!isKnown || std::strstr(object.dli_fname, "libhdf5") == nullptr) return _URC_NO_REASON;
        *static_cast<bool*>(found) = true;
        return _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(look, &inside);
    return inside;
}

void endBySignal(int signal) {
    if (isInsideHdf5()) _exit(signal == SIGPROF ? spunInLibraryStatus : crashedInLibraryStatus);
    std::raise(signal);
}

}  // namespace

void attributeCrashes() {
    // An endless recursion leaves no room on the usual stack.
    static std::array<char, 131'072> spareStack;
    stack_t stack{};
    stack.ss_sp = spareStack.data();
    stack.ss_size = spareStack.size();
    sigaltstack(&stack, nullptr);
    struct sigaction action {};
    action.sa_handler = endBySignal;
    action.sa_flags = SA_ONSTACK | SA_RESETHAND;
    sigaction(SIGPROF, &action, nullptr);
    for (const int signal : crashSignals) sigaction(signal, &action, nullptr);
}

std::string bugText(const std::string& what) {
    return fmt::format("reading it met a bug in shardscope ({}); set {}=1 to debug it", what, inProcessVariable);
}

bool ranOutOfTime(int waitStatus) {
    return WIFSIGNALED(waitStatus) ? WTERMSIG(waitStatus) == SIGPROF : WEXITSTATUS(waitStatus) == spunInLibraryStatus;
}

std::string causeOfEnding(int waitStatus) {
    if (WIFSIGNALED(waitStatus)) {
        const int signal = WTERMSIG(waitStatus);
        if (signal == SIGPROF) return "reading it made no progress within the limit";
        if (std::find(crashSignals.begin(), crashSignals.end(), signal) != crashSignals.end()) {
            return bugText(strsignal(signal));
        }
        return fmt::format("the process that was reading it was killed ({}), as at a limit on memory or processor time",
                           strsignal(signal));
    }
    switch (WEXITSTATUS(waitStatus)) {
        case crashedInLibraryStatus:
            return "it is damaged (the HDF5 library crashed on it)";
        case spunInLibraryStatus:
            return "it is damaged (the HDF5 library made no progress on it within the limit)";
        case otherVersionStatus:
            return "shardscope has been replaced by another version since it started, so start it again";
        default:
            return bugText(fmt::format("its process ended with status {}", WEXITSTATUS(waitStatus)));
    }
}

}  // namespace shardscope::isolation
