#include "model/core/system.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cerrno>
#include <string>

namespace shardscope {
namespace {

TEST(System, GivesTheProgramsOwnFile) {
    EXPECT_TRUE(programPath().is_absolute());
    EXPECT_TRUE(std::filesystem::is_regular_file(programPath()));
    EXPECT_EQ(programPath().filename(), "core_tests");
}

TEST(System, ASocketPairIsNotInheritedAndASendNeitherWaitsNorKills) {
    std::array<int, 2> ends{};
    ASSERT_TRUE(openSocketPair(ends));
    for (const int end : ends) EXPECT_TRUE(fcntl(end, F_GETFD) & FD_CLOEXEC);

    const std::string bytes(65'536, 'x');
    while (sendWithoutWaiting(ends[0], bytes.data(), bytes.size()) > 0) {
    }
    EXPECT_EQ(errno, EAGAIN);

    close(ends[1]);
    EXPECT_EQ(sendWithoutWaiting(ends[0], bytes.data(), bytes.size()), -1);
    close(ends[0]);
}

}  // namespace
}  // namespace shardscope
