#include "tests/support/program.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "tests/support/files.h"

namespace shardscope::test {

Outcome runTool(const std::string& program, std::vector<std::string> arguments, const Preparation& prepare) {
    arguments.insert(arguments.begin(), program);
    std::vector<char*> pointers(arguments.size() + 1);
    for (size_t n = 0; n < arguments.size(); ++n) pointers[n] = arguments[n].data();
    const TemporaryFolder folder;
    const std::string out = folder / "out";
    const std::string err = folder / "err";
    const pid_t pid = fork();
    if (pid == 0) {
        dup2(open(out.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDOUT_FILENO);
        dup2(open(err.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
        if (prepare) prepare();
        execvp(program.c_str(), pointers.data());
        _exit(127);
    }
    int status = 0;
    if (pid < 0 || waitpid(pid, &status, 0) < 0) throw std::system_error(errno, std::generic_category(), program);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), readFile(out), readFile(err)};
}

Outcome runProgram(std::vector<std::string> arguments, const Preparation& prepare) {
    return runTool(programPath(), std::move(arguments), prepare);
}

}  // namespace shardscope::test
