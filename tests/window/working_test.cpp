#include <gmock/gmock.h>

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QDoubleSpinBox>
#include <QHeaderView>
#include <QListWidget>
#include <QScrollBar>
#include <QTabBar>
#include <QTest>
#include <QToolTip>
#include <QTreeView>

#include "model/viewmodel/array_outline.h"
#include "tests/support/files.h"
#include "tests/window/driver/driver.h"
#include "widgets/views/arrays/arrays_model.h"

namespace shardscope::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class TrainingRun : public ::testing::Test {
protected:
    TrainingRun() { user.open(dataPath("jax_training.h5")); }

    void clickFinding(const QString& words) {
        auto& list = user.find<QListWidget>("Findings");
        QListWidgetItem* item = list.findItems(words, Qt::MatchContains).at(0);
        list.scrollToItem(item);
        user.click(*list.viewport(), list.visualItemRect(item).center());
    }

    Driver user;
};

TEST_F(TrainingRun, OneSelectionLinksEveryView) {
    FigureView& layout = user.panel("Layout").view();
    Driver::hover(layout, user.placeOf("Layout", 6));
    EXPECT_THAT(user.session().pointed().devices, ::testing::Contains(6));
    EXPECT_THAT(QToolTip::text().toStdString(), HasSubstr("shard shape"));

    user.click(user.panel("Devices").view(), user.placeOf("Devices", 3));
    for (const char* title : {"Layout", "Memory"})
        EXPECT_THAT(user.panel(title).look().selected.devices, ::testing::ElementsAre(3));
    auto& holdings = user.find<QTreeView>("Holdings list");
    const QModelIndex second = holdings.model()->index(1, 0);
    user.click(*holdings.viewport(), holdings.visualRect(second).center());
    EXPECT_THAT(user.figureText("Layout"), HasSubstr(second.data().toString().toStdString()));
    EXPECT_THAT(user.find<QTreeView>("Arrays").currentIndex().data(Qt::ToolTipRole).toString().toStdString(),
                HasSubstr(user.selection().array));

    user.trigger("Back");
    user.trigger("Back");
    EXPECT_EQ(user.selection().device, std::nullopt);
    user.trigger("Forward");
    EXPECT_EQ(user.selection().device, 3);
}

TEST_F(TrainingRun, TheTimelineZoomsAndGoesToTheNearestCapture) {
    FigureView& memory = user.panel("Memory").view();
    const QRect area = memory.scene().zoomArea.toRect();
    user.click(memory, {area.left() + 2, area.center().y()});
    EXPECT_EQ(user.session().context().measured->capture().info.name,
              user.session().context().runInfo().captures.front().name);
    Driver::dragBetween(memory, area.center(), area.center() + QPoint(area.width() / 4, 0));
    user.settle();
    EXPECT_NEAR(memory.look().viewport.left(), 0.5, 0.01);
    EXPECT_NEAR(memory.look().viewport.width(), 0.25, 0.01);
    EXPECT_TRUE(user.selection().times);
}

TEST_F(TrainingRun, TheTimelineOffersOnlyWhatWasRecorded) {
    const auto offered = [&] {
        std::vector<std::string> names;
        for (const char* name : {"Peak", "Reserved", "Limit", "Whole run"}) {
            for (const auto* button : user.panel("Memory").parentWidget()->findChildren<QAbstractButton*>()) {
                if (button->text() == name && button->isVisible()) names.emplace_back(name);
            }
        }
        return names;
    };
    EXPECT_THAT(offered(), ::testing::ElementsAre("Limit", "Whole run"));
    user.open(dataPath("tf_dtensor.h5"));
    EXPECT_THAT(offered(), ::testing::Contains("Peak"));
    user.open(dataPath("faults.h5"));
    EXPECT_THAT(offered(), ::testing::IsEmpty());
}

TEST_F(TrainingRun, ASmallScreenShowsSpecsAndThePlannersWholeVerdict) {
    const QTreeView& tree = user.find<QTreeView>("Arrays");
    EXPECT_EQ(tree.horizontalScrollBar()->maximum(), 0);
    EXPECT_THAT(tree.currentIndex().data(ArraysModel::typeAndSpecRole).toString().toStdString(),
                HasSubstr("f32[1024,256]  P(model, data)"));
    EXPECT_GE(tree.visualRect(tree.currentIndex()).height(), 1.8 * tree.fontMetrics().height());
    const QTabBar& tabs = user.find<QTabBar>("Views");
    EXPECT_LT(tabs.tabRect(tabs.count() - 1).right(), tabs.parentWidget()->width());
    user.show("Plan");
    EXPECT_THAT(user.figureText("Plan"), AllOf(HasSubstr("and leaves"), HasSubstr("for activations.")));
}

TEST_F(TrainingRun, EachPlantedMistakeIsOneClickAway) {
    clickFinding("params/embedding is copied");
    EXPECT_THAT(user.figureText("Layout"), AllOf(HasSubstr("params/embedding"), HasSubstr("×8")));
    clickFinding("opt_state/0/nu/layer_1/up");
    EXPECT_THAT(user.figureText("Optimizer"), AllOf(HasSubstr("params/layer_1/up"), HasSubstr("×8")));
    clickFinding("more than the median");
    EXPECT_EQ(user.selection().device, 4);
    EXPECT_THAT(user.figureText("Peak"), HasSubstr("eval_outputs"));
}

TEST_F(TrainingRun, ThresholdsChangeTheFindings) {
    const int before = user.find<QListWidget>("Findings").count();
    user.find<QDoubleSpinBox>("Copies of a shard of at least").setValue(9.5);
    user.settle();
    EXPECT_EQ(user.find<QListWidget>("Findings").count(), before - 1);
}

TEST_F(TrainingRun, TheWorstPeakIsOneAction) {
    user.trigger("Worst peak");
    EXPECT_EQ(user.selection().device, 4);
    EXPECT_THAT(user.figureText("Peak"), AllOf(HasSubstr("Device 4"), HasSubstr("eval_outputs")));
}

TEST_F(TrainingRun, ArraysFilterAndSort) {
    auto& tree = user.find<QTreeView>("Arrays");
    user.find<QLineEdit>("Filter arrays").setText("\u200b NU\u00a0up ");
    EXPECT_EQ(tree.model()->rowCount(), 3);
    tree.sortByColumn(5, Qt::DescendingOrder);
    EXPECT_EQ(tree.model()->index(0, 0).data().toString().toStdString(), "opt_state/0/nu/layer_1/up");
    user.settle();
    EXPECT_EQ(user.panel("Arrays").content().table().rows.size(), 3);
}

TEST_F(TrainingRun, ANewFilterShowsItsFirstMatches) {
    auto& filter = user.find<QLineEdit>("Filter arrays");
    QScrollBar& bar = *user.find<QTreeView>("Arrays").verticalScrollBar();
    filter.setText("/");
    user.settle();
    bar.setValue(bar.maximum());
    filter.setText("opt_state nu");
    user.settle();
    ASSERT_GT(bar.maximum(), 0);
    EXPECT_EQ(bar.value(), 0);
}

TEST_F(TrainingRun, ListsKeepTheRulesOfItemModels) {
    user.show("Optimizer");
    for (const char* name : {"Arrays", "Optimizer list"}) {
        auto& tree = user.find<QTreeView>(name);
        const QAbstractItemModelTester tester(tree.model(), QAbstractItemModelTester::FailureReportingMode::Fatal);
        const QVariant current = tree.currentIndex().data();
        ASSERT_TRUE(current.isValid()) << name;
        tree.sortByColumn(2, Qt::DescendingOrder);
        EXPECT_EQ(tree.currentIndex().data(), current);
    }
}

TEST_F(TrainingRun, TheJumpBoxFindsArraysAndDevices) {
    for (const char* words : {"device 6", "params layer_2/down"}) {
        user.type("Jump to an array or a device", words);
        QTest::keyClick(&user.find<QLineEdit>("Jump to an array or a device"), Qt::Key_Return);
    }
    EXPECT_EQ(user.selection().device, 6);
    EXPECT_EQ(user.selection().array, "params/layer_2/down");
}

TEST_F(TrainingRun, ThePlannerPredictsAsOneTypesAndUndoes) {
    clickFinding("params/embedding is copied");
    user.show("Plan");
    const auto predicted = [&] { return csvText(user.panel("Plan").content().table()); };
    const std::string recorded = predicted();
    user.type("Spec of the selected array", "P('model')");
    EXPECT_NE(predicted(), recorded);
    EXPECT_THAT(user.figureText("Plan"), HasSubstr("prediction"));
    while (user.find<QToolButton>("Undo").isEnabled()) user.find<QToolButton>("Undo").click();
    user.settle();
    EXPECT_EQ(predicted(), recorded);

    user.type("Mesh", "data=");
    EXPECT_THAT(user.figureText("Plan"), HasSubstr("No prediction"));
    user.type("Mesh", "data=4, model=4");
    const TemporaryFolder folder;
    user.answerDialogs(folder / "plan.h5");
    user.trigger("Save plan as a snapshot…");
    user.open(folder / "plan.h5");
    EXPECT_EQ(user.session().context().measured->devices().size(), 16);
}

TEST_F(TrainingRun, ExportsWhateverTheWindowsSizeAndTheme) {
    const TemporaryFolder folder;
    user.trigger("Dark");
    user.answerDialogs(folder / "figure.png", {.size = {640, 400}, .scale = 2});
    user.trigger("Export figure…");
    const QImage image(QString::fromStdString(folder / "figure.png"));
    EXPECT_EQ(image.size(), QSize(1280, 800));
    EXPECT_EQ(image.pixelColor(0, 0), Theme::light().paper);
    const QByteArray direct =
        encodePicture(*user.panel("Layout").content().figure, PictureFormat::Png, {.size = {640, 400}, .scale = 2});
    EXPECT_TRUE(readFile(folder / "figure.png") == direct.toStdString());
    user.trigger("Copy figure");
    EXPECT_FALSE(QApplication::clipboard()->image().isNull());
}

TEST_F(TrainingRun, AFailedExportSaysWhy) {
    const TemporaryFolder folder;
    user.answerDialogs(folder / "figure.jpeg");
    user.trigger("Export figure…");
    EXPECT_THAT(user.window().banner().text().toStdString(), HasSubstr("must end in .png"));
}

TEST_F(TrainingRun, TabGoesThroughThePanelsInReadingOrder) {
    user.find<QLineEdit>("Filter arrays").setFocus();
    std::vector<std::string> names;
    for (int n = 0; n < 40; ++n) {
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab);
        names.push_back(QApplication::focusWidget()->accessibleName().toStdString());
    }
    auto next = names.begin();
    for (const char* name : {"Arrays", "Thresholds", "Findings", "Views", "Layout figure", "Devices figure",
                             "Holdings list", "Memory figure"}) {
        next = std::find(next, names.end(), name);
        ASSERT_NE(next, names.end()) << name << " in " << ::testing::PrintToString(names);
    }
}

TEST_F(TrainingRun, EverythingThatTakesTheFocusHasANameAndFitsASmallScreen) {
    for (const Panel* panel : user.window().workspace().panels()) {
        if (!panel->isOffered()) continue;
        user.show(panel->windowTitle());
        for (const QWidget* widget : panel->parentWidget()->findChildren<QWidget*>()) {
            if (!widget->isVisible() || !(widget->focusPolicy() & Qt::TabFocus) || widget->focusProxy()) continue;
            EXPECT_TRUE(!widget->accessibleName().isEmpty() || qobject_cast<const QAbstractButton*>(widget))
                << widget->metaObject()->className();
        }
        EXPECT_EQ(user.window().size(), QSize(1280, 720)) << panel->windowTitle().toStdString();
    }
}

}  // namespace
}  // namespace shardscope::test
