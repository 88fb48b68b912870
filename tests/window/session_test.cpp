#include <gmock/gmock.h>

#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QMessageBox>
#include <QSemaphore>
#include <QSpinBox>
#include <QTreeView>

#include "app/export/view_flags.h"
#include "model/core/output_file.h"
#include "tests/support/builders.h"
#include "tests/support/files.h"
#include "tests/support/memory_source.h"
#include "tests/window/driver/driver.h"
#include "widgets/controls/axes_picker.h"
#include "widgets/views/views.h"
#include "widgets/workspace/dock_state.h"

namespace shardscope::test {
namespace {

using ::testing::HasSubstr;

TEST(Window, ShowsEveryViewWithTheDefaultsOfExport) {
    Driver user;
    for (const char* name : {"jax_training.h5", "torch_embedding"}) {
        // Or the run before would be the one to compare with.
        user.trigger("Close");
        user.open(dataPath(name));
        const ViewInputs inputs = cli::viewInputs({{dataPath(name)}}, {});
        for (const ViewSpec& view : allViews()) {
            if (view.isOffered && !view.isOffered(inputs.context)) continue;
            emit user.session().viewWanted({view.id}, {});
            user.settle();
            const auto shown = user.panel(QString::fromStdString(view.panel)).content().table;
            ViewRequest request(inputs);
            try {
                const auto exported = makeView(view, request).table;
                ASSERT_EQ(shown != nullptr, exported != nullptr) << view.id;
                EXPECT_EQ(shown ? csvText(shown()) : "", exported ? csvText(exported()) : "") << name << " " << view.id;
            } catch (const NothingToShow&) {
                EXPECT_FALSE(shown) << view.id;
            }
        }
    }
}

TEST(Window, AReloadKeepsSelectionZoomBindingsAndHistory) {
    Driver user;
    user.open(dataPath("jax_training.h5"));
    user.trigger("Previous capture");
    user.click(user.panel("Devices").view(), user.placeOf("Devices", 3));
    FigureView& layout = user.panel("Layout").view();
    Driver::turnWheel(layout, layout.rect().center(), 2);
    const QRectF zoom = layout.look().viewport;
    const Selection selection = user.selection();
    const SourcePtr before = user.session().context().source;
    user.trigger("Reload");
    EXPECT_NE(user.session().context().source, before);
    EXPECT_TRUE(user.selection() == selection);
    EXPECT_EQ(user.session().context().measured->capture().info.name, selection.capture);
    EXPECT_EQ(layout.look().viewport, zoom);
    EXPECT_TRUE(user.session().history().canGoBack());

    user.open(dataPath("formats/functions_jax0.10.2"));
    user.session().edit([](Selection& next) { next.capture = "apply"; });
    user.session().bind({{"b", 32}});
    user.settle();
    user.trigger("Reload");
    EXPECT_EQ(user.session().context().measured->capture().bindings.at("b"), 32);
}

TEST(Window, SaysWhenFollowingFailsAndWhenItWorksAgain) {
    const TemporaryFolder folder;
    std::filesystem::create_directory(folder / "run");
    writeFile(folder / "run/a.h5", {}, readFile(dataPath("clean.h5")));
    Driver user;
    user.open(folder / "run");
    std::filesystem::rename(folder / "run", folder / "gone");
    user.waitFor([&] { return user.window().banner().text().contains("no longer up to date"); });
    std::filesystem::rename(folder / "gone", folder / "run");
    user.waitFor([&] { return user.window().banner().text().isEmpty(); });
    EXPECT_EQ(user.session().followingProblem(), "");
}

TEST(Window, ThePlannerFollowsTheThresholds) {
    Driver user;
    user.open(dataPath("jax_training.h5"));
    emit user.session().viewWanted({"plan"}, {{"--show", {"findings"}}});
    user.settle();
    const size_t before = user.panel("Plan").content().table().rows.size();
    user.find<QDoubleSpinBox>("Copies of a shard of at least").setValue(9.5);
    user.settle();
    EXPECT_LT(user.panel("Plan").content().table().rows.size(), before);
}

TEST(Window, CompareSeesCapturesThatArriveWhileItIsOpen) {
    auto source = std::make_shared<MemorySource>(devices(1));
    source->addCapture({.info = {"first"}, .arrays = {held("w", 64, 0)}});
    Driver user;
    user.session().open([&](const Job&) { return source; });
    user.settle();
    user.show("Compare");
    EXPECT_THAT(user.figureText("Compare"), HasSubstr("No other capture"));
    source->addCapture({.info = {"second"}, .arrays = {held("w", 128, 0)}});
    user.session().reload([&](const Job&) { return source; });
    user.settle();
    EXPECT_EQ(user.panel("Compare").content().table().rows.size(), 1);
}

TEST(Window, TheControlsOfValuesAndLookupsSetTheirViews) {
    Driver user;
    user.open(dataPath("torch_embedding"));
    user.show("Lookups");
    const std::string allBags = user.figureText("Lookups");
    user.find<QSpinBox>("bag").setValue(1);
    user.settle();
    EXPECT_THAT(user.figureText("Lookups"), ::testing::AllOf(HasSubstr("ag 1"), ::testing::Ne(allBags)));

    user.show("Values");
    const Table assembled = user.panel("Values").content().table();
    const auto axes = user.panel("Values").findChild<AxesPicker*>()->findChildren<QComboBox*>();
    static_cast<Choice*>(axes.at(0))->choose(1);
    user.settle();
    EXPECT_EQ(axes.at(1)->currentIndex(), 0);
    EXPECT_NE(csvText(user.panel("Values").content().table()), csvText(assembled));
}

TEST(Window, ItsFileMenuWritesTablesReportsAndSnapshots) {
    Driver user;
    user.open(dataPath("clean.h5"));
    const TemporaryFolder folder;
    const auto written = [&](const QString& item, const std::string& name) {
        user.answerDialogs(folder / name);
        user.trigger(item);
        return readFile(folder / name);
    };
    EXPECT_EQ(written("Export table as CSV…", "layout.csv"), csvText(user.panel("Layout").content().table()));
    EXPECT_THAT(written("Export report…", "report.pdf"), ::testing::StartsWith("%PDF"));
    EXPECT_THAT(written("Export report as a web page…", "report.html"), HasSubstr("<h2>Findings</h2>"));
    EXPECT_THAT(written("Save as one snapshot…", "packed.h5"), ::testing::StartsWith("\x89HDF"));
}

TEST(Window, SurvivesAFigureThatThrows) {
    struct Broken : Figure {
        void draw(Canvas& /*canvas*/, const QRectF& /*bounds*/) const override {
            throw std::out_of_range("no such tile");
        }
    };
    const Driver user;
    FigureView view;
    view.resize(400, 300);
    view.setFigure(std::make_shared<Broken>());
    view.grab();
    EXPECT_EQ(view.scene().labels.back().text, "no such tile");
}

TEST(Window, AsksBeforeQuittingDuringASave) {
    Driver user;
    user.open(dataPath("clean.h5"));
    const TemporaryFolder folder;
    int questions = 0;
    QTimer answerer;
    answerer.callOnTimeout([&] {
        auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        if (box && ++questions == 1) box->button(QMessageBox::No)->click();
    });
    answerer.start(5);
    user.answerDialogs(folder / "packed.h5");
    // The save stays under way until the event loop runs again.
    user.window().saver().savePack();
    EXPECT_FALSE(user.window().close());
    EXPECT_EQ(questions, 1);
    user.settle();
    EXPECT_TRUE(std::filesystem::exists(folder / "packed.h5"));
    EXPECT_TRUE(user.window().close());
}

TEST(Window, TakesNoDamagedDocksFromItsSettings) {
    Driver user;
    user.open(dataPath("jax_training.h5"));
    Workspace& workspace = user.window().workspace();
    const auto docks = workspace.findChildren<QDockWidget*>();
    workspace.tabifyDockWidget(docks[0], docks[1]);
    docks[2]->setFloating(true);
    const QByteArray sound = workspace.dockState();
    ASSERT_TRUE(isSoundDockState(sound));
    for (qsizetype place = 0; place < sound.size(); ++place) {
        QByteArray damaged = sound;
        damaged[place] = 0x7f;
        workspace.restoreDocks(damaged);
        EXPECT_FALSE(isSoundDockState(sound.first(place)));
    }
    workspace.resetDocks();
    EXPECT_TRUE(user.panel("Arrays").isVisible());
}

TEST(LatestTask, DeliversOnlyTheNewestResultEvenIfAnOlderEndsLater) {
    Driver user;
    LatestTask line(user.session().tasks(), "Test");
    QSemaphore started;
    QSemaphore mayEnd;
    std::vector<int> delivered;
    const auto never = [](const std::string& message, bool) { ADD_FAILURE() << message; };
    std::atomic<bool> hasEnded = false;
    line.start(
        [&](const Job&) {
            started.release();
            mayEnd.acquire();
            hasEnded = true;
            return [&] { delivered.push_back(1); };
        },
        never);
    started.acquire();
    line.start([&](const Job&) { return [&] { delivered.push_back(2); }; }, never);
    user.waitFor([&] { return !delivered.empty(); });
    bool isForgotten = false;
    QObject::connect(&user.session().tasks(), &TaskRunner::changed, &user.window(), [&] { isForgotten = hasEnded; });
    mayEnd.release();
    user.waitFor([&] { return isForgotten; });
    user.session().tasks().disconnect();
    EXPECT_THAT(delivered, ::testing::ElementsAre(2));
}

TEST(Window, OffersToFollowTheLatestCaptureOfALiveRun) {
    const auto runOf = [](int captures) {
        auto source = std::make_shared<MemorySource>(devices(1));
        for (int n = 0; n < captures; ++n)
            source->addCapture({.info = {std::to_string(n)}, .arrays = {held("w", 64, 0)}});
        return [source](const Job&) { return source; };
    };
    Driver user;
    user.window().opener().setFollowing(false);
    const auto growTo = [&](int captures) {
        user.session().follow(runOf(captures));
        user.waitFor([&] { return std::ssize(user.session().context().runInfo().captures) == captures; });
        user.settle();
        return user.session().context().measured->capture().info.name;
    };
    user.session().open(runOf(1));
    user.settle();
    auto& latest = user.find<QCheckBox>("Follow the latest");
    EXPECT_FALSE(latest.isVisible());
    EXPECT_EQ(growTo(2), "0");
    ASSERT_TRUE(latest.isVisible());
    latest.click();
    user.settle();
    EXPECT_EQ(user.selection().capture, "1");
    EXPECT_EQ(growTo(3), "2");
    user.trigger("Previous capture");
    EXPECT_FALSE(latest.isChecked());
    EXPECT_EQ(growTo(4), "1");
}

TEST(Window, KeepsItsDocksSizesFromLaunchToLaunch) {
    Driver user;
    const auto sizes = [&] {
        user.open(dataPath("jax_training.h5"));
        return std::vector{user.panel("Arrays").width(), user.panel("Devices").width(), user.panel("Memory").height()};
    };
    const std::vector<int> first = sizes();
    user.restart();
    user.restart();
    EXPECT_EQ(sizes(), first);
}

TEST(Window, SortsStatisticsAsNumbers) {
    auto source = std::make_shared<MemorySource>(devices(1));
    source->addCapture({.arrays = {held("a", 8, 0), held("b", 8, 0), held("c", 8, 0)},
                        .stats = {{.array = 0, .min = 0.5}, {.array = 1, .min = 2e-7}, {.array = 2, .min = -30}}});
    Driver user;
    user.session().open([&](const Job&) { return source; });
    user.settle();
    emit user.session().viewWanted({"stats"}, {});
    user.settle();
    auto& list = user.find<QTreeView>("Values list");
    list.sortByColumn(1, Qt::AscendingOrder);
    QString order;
    for (int row = 0; row < list.model()->rowCount(); ++row) order += list.model()->index(row, 0).data().toString();
    EXPECT_EQ(order, "cba");
}

}  // namespace
}  // namespace shardscope::test
