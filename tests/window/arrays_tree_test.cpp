#include "widgets/views/arrays/arrays_tree.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/support/builders.h"
#include "tests/window/driver/driver.h"

namespace shardscope::test {
namespace {

class WatchedArraysModel : public ArraysModel {
public:
    QVariant data(const QModelIndex& index, int role) const override {
        nodesRead.insert(nodeAt(index));
        return ArraysModel::data(index, role);
    }

    mutable std::set<Node> nodesRead;
};

TEST(ArraysTree, ReachesTheEndOfALongListWithoutReadingTheRowsBetween) {
    const Driver user;  // Starts the application.
    constexpr int count = 6000;
    const ShardingPtr halved = onMesh(mesh({{"data", 2}}), {{"data"}});
    std::vector<Array> tables;
    tables.reserve(count);
    // Their sizes differ, so they do not fold.
    for (int64_t n = 0; n < count; ++n) tables.push_back(array(fmt::format("table_{}", n), {2 * n + 2}, halved));
    const auto outline = std::make_shared<const ArrayOutline>(measured(tables, devices(2)));
    for (const std::string filter : {"", "table"}) {
        WatchedArraysModel model;
        ArraysTree tree(model);
        tree.resize(320, 600);
        tree.show();
        model.show(outline, filter);
        ASSERT_EQ(model.rowCount(), count);
        const QModelIndex last = model.index(count - 1, 0);
        tree.setCurrentIndex(last);
        tree.scrollTo(last);
        EXPECT_TRUE(tree.viewport()->rect().intersects(tree.visualRect(last)));
        EXPECT_LT(model.nodesRead.size(), count / 10) << filter;
    }
}

}  // namespace
}  // namespace shardscope::test
