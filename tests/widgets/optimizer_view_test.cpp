#include <gmock/gmock.h>

#include "tests/support/builders.h"
#include "tests/widgets/made_view.h"

namespace shardscope::test {
namespace {

TEST(OptimizerView, DoesNotAddUpStateWhosePlaceIsUnknown) {
    const auto textFor = [](const ShardingPtr& mu, const ShardingPtr& nu) {
        const RunContext run = contextOf(std::make_shared<MemorySource>(devices(2)),
                                         {withRole(array("w", {100}, mu), Role::Parameter),
                                          withRole(array("mu/w", {100}, mu), Role::Optimizer, 0, "mu"),
                                          withRole(array("nu/w", {100}, nu), Role::Optimizer, 0, "nu")});
        return Drawn(viewOfRun("optimizer", run).figure, {1200, 900}).text();
    };
    const ShardingPtr halved = onMesh(mesh({{"data", 2}}), {{"data"}});
    EXPECT_THAT(textFor(halved, halved), ::testing::HasSubstr("800 B in all"));
    EXPECT_THAT(textFor(halved, nullptr), ::testing::HasSubstr("at least 400 B in all"));
    EXPECT_THAT(textFor(nullptr, nullptr), ::testing::HasSubstr("where the state lies is unknown"));
}

}  // namespace
}  // namespace shardscope::test
