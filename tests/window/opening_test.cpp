#include <gmock/gmock.h>

#include <QComboBox>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QThread>

#include "app/gui/examples.h"
#include "model/core/output_file.h"
#include "tests/support/files.h"
#include "tests/window/driver/driver.h"
#include "widgets/controls/appearance.h"

namespace shardscope::test {
namespace {

using ::testing::HasSubstr;

TEST(Dropping, OpensAFileAFolderOrSeveralFilesAnywhere) {
    Driver user;
    user.open(dataPath("jax_training.h5"));
    EXPECT_THAT(user.figureText("Devices"), HasSubstr("8 devices"));

    user.dropPaths({dataPath("torch_dtensor")}, &user.find<QLineEdit>("Filter arrays"));
    user.settle();
    EXPECT_THAT(user.figureText("Devices"), HasSubstr("6 devices"));
    EXPECT_EQ(user.find<QLineEdit>("Filter arrays").text(), "");

    user.dropPaths({dataPath("torch_fsdp/rank0.h5"), dataPath("torch_fsdp/rank1.h5")}, &user.panel("Memory").view());
    user.settle();
    EXPECT_THAT(user.session().context().runInfo().processes, ::testing::ElementsAre(0, 1));
}

TEST(Dropping, TakesTheKeyboard) {
    Driver user;
    QWidget fileManager;
    fileManager.show();
    fileManager.activateWindow();
    user.waitFor([&] { return fileManager.isActiveWindow(); });
    user.open(dataPath("clean.h5"));
    EXPECT_TRUE(user.window().isActiveWindow());
}

TEST(Dropping, ABadFileShowsItsCauseAndLeavesTheRunAsItWas) {
    Driver user;
    user.open(dataPath("jax_training.h5"));
    user.click(user.panel("Devices").view(), user.placeOf("Devices", 5));
    const SourcePtr before = user.session().context().source;
    const TemporaryFolder folder;
    writeBytes(folder / "<b>nothing.h5", "");
    user.open(folder / "<b>nothing.h5");
    EXPECT_THAT(user.window().banner().text().toStdString(),
                ::testing::AllOf(HasSubstr("<b>nothing.h5"), HasSubstr("empty")));
    EXPECT_EQ(user.session().context().source, before);
    EXPECT_EQ(user.selection().device, 5);
}

TEST(Dropping, TextDrawsItsLayoutWithNothingOpen) {
    Driver user;
    QMimeData payload;
    payload.setText("%p = f32[8,16] parameter(0), sharding={devices=[4,2]<=[8]}\r\n");
    user.drop(payload);
    user.settle();
    EXPECT_THAT(user.figureText("Scratch"), HasSubstr("64 B per device"));

    user.type("Shape", "8, 16");
    user.type("Mesh, or the number of devices", "data=2");
    user.type("Sharding", "P('dta')");
    EXPECT_THAT(user.figureText("Scratch"), HasSubstr("No layout"));
    EXPECT_THAT(user.find<QPlainTextEdit>("Sharding").extraSelections().value(0).cursor.selectedText().toStdString(),
                HasSubstr("dta"));

    user.open(dataPath("jax_training.h5"));
    EXPECT_TRUE(user.panel("Arrays").isVisible());
    EXPECT_TRUE(user.panel("Layout").isVisible());
}

TEST(Dropping, TextWithSeveralShardingsLetsTheUserChoose) {
    Driver user;
    QMimeData payload;
    payload.setText(
        "%p = f32[8,16] parameter(0), sharding={devices=[4,2]<=[8]}\n"
        "%q = s32[64] parameter(1), sharding={devices=[8]<=[8]}");
    user.drop(payload);
    user.settle();
    EXPECT_THAT(user.figureText("Scratch"), HasSubstr("f32[8,16]"));
    user.find<Choice>("Which of the text's shardings is drawn").choose(1);
    user.settle();
    EXPECT_THAT(user.figureText("Scratch"), HasSubstr("s32[64]"));
}

TEST(Dropping, ASecondRunOffersAComparison) {
    Driver user;
    user.open(dataPath("clean.h5"));
    user.open(dataPath("faults.h5"));
    user.find<QToolButton>("Compare the two").click();
    user.settle();
    const std::string changes = csvText(user.panel("Compare").content().table());
    EXPECT_THAT(changes, HasSubstr("added"));

    const SourcePtr open = user.session().context().source;
    user.dropPaths({dataPath("faults.h5")}, &user.panel("Compare").view());
    user.settle();
    EXPECT_EQ(user.session().context().source, open);
    EXPECT_THAT(user.panel("Compare").content().table().rows, ::testing::IsEmpty());
}

TEST(Opening, TheExamplesNeedNoFileAndAreOneClickAway) {
    Driver user;
    for (const Example& example : examples) {
        user.trigger("Close");
        user.find<QPushButton>(example.title).click();
        user.settle();
        ASSERT_TRUE(user.session().isOpen()) << example.file.toStdString();
        EXPECT_FALSE(user.session().context().measured->arrays().empty());
    }
    user.trigger(examples.front().title);
    EXPECT_THAT(user.figureText("Peak"), ::testing::HasSubstr("limit"));
    EXPECT_TRUE(user.window().opener().recent().isEmpty());
}

TEST(Opening, EveryPanelShowsEveryKindOfSource) {
    Driver user;
    for (const char* name : {"jax_pmap.h5", "tables.h5", "memory_killed.h5", "torch_embedding", "plain/types.h5",
                             "formats/orbax_manager", "formats/functions_jax0.10.2", "formats/sharded_dense.onnx"}) {
        user.open(dataPath(name));
        ASSERT_THAT(user.session().context().runInfo().paths, ::testing::ElementsAre(dataPath(name)));
        for (const char* title :
             {"Layout", "Values", "Peak", "Optimizer", "Lookups", "Compare", "Plan", "Devices", "Memory"}) {
            if (!user.panel(title).isOffered()) continue;
            user.show(title);
            const std::string text = user.figureText(title);
            EXPECT_TRUE(user.panel(title).content().figure || text.starts_with("No other capture"))
                << name << " " << title;
            EXPECT_THAT(text, ::testing::Not(HasSubstr("cannot be shown"))) << name << " " << title;
        }
    }
}

TEST(Opening, ARunWithoutCapturesClaimsNothingAboutArrays) {
    Driver user;
    user.open(dataPath("memory_gaps.h5"));
    ASSERT_TRUE(user.session().context().measured->arrays().empty());
    EXPECT_THAT(user.figureText("Layout"), HasSubstr("No arrays were captured"));
    for (const char* title : {"Peak", "Values", "Plan"}) EXPECT_FALSE(user.panel(title).isOffered()) << title;
    EXPECT_FALSE(user.panel("Holdings").isVisible());
    EXPECT_THAT(csvText(user.panel("Devices").content().table()), ::testing::Not(HasSubstr(",0,")));
    user.show("Layout");
    for (const QComboBox* list : user.window().findChildren<QComboBox*>()) {
        EXPECT_FALSE(list->isVisible() && list->count() == 0) << list->accessibleName().toStdString();
    }
}

TEST(Opening, ARunWithoutSamplesHidesTheTimelineOnlyWhileItIsOpen) {
    Driver user;
    user.open(dataPath("memory_gaps.h5"));
    const int usual = user.panel("Memory").height();
    user.open(dataPath("clean.h5"));
    EXPECT_FALSE(user.panel("Memory").isVisible());
    user.open(dataPath("memory_gaps.h5"));
    user.window().banner().hide();
    user.settle();
    EXPECT_EQ(user.panel("Memory").height(), usual);
    user.open(dataPath("clean.h5"));
    user.restart();
    user.open(dataPath("memory_gaps.h5"));
    EXPECT_EQ(user.panel("Memory").height(), usual);
}

TEST(Following, TakesInNewFilesAndKeepsSelectionAndZoom) {
    const TemporaryFolder folder;
    const auto arrive = [&](const std::string& name) {
        writeFile(folder / name, {}, readFile(dataPath("torch_fsdp/" + name)));
    };
    arrive("rank0.h5");
    Driver user;
    user.open(folder.path());
    user.click(user.panel("Devices").view(), user.placeOf("Devices", 0));
    FigureView& layout = user.panel("Layout").view();
    Driver::turnWheel(layout, layout.rect().center(), 2);
    const QRectF zoom = layout.look().viewport;
    ASSERT_NE(zoom, QRectF(0, 0, 1, 1));
    const Selection selection = user.selection();

    arrive("rank1.h5");
    user.waitFor([&] { return user.session().context().runInfo().processes.size() == 2; });
    user.settle();
    EXPECT_TRUE(user.selection() == selection);
    EXPECT_EQ(layout.look().viewport, zoom);
}

TEST(TaskRunner, CancelledWorkLeavesTheWindowAsItWas) {
    Driver user;
    user.session().open([](const Job& job) -> SourcePtr {
        for (;; QThread::msleep(1)) job.report(0.5);
    });
    auto& cancel = user.find<QToolButton>("Cancel");
    user.waitFor([&] { return cancel.isVisible(); });
    cancel.click();
    user.settle();
    EXPECT_FALSE(user.session().isOpen());
    EXPECT_EQ(user.window().banner().text(), "");
}

TEST(Settings, DocksThemeAndRecentFilesOutlastTheWindow) {
    Driver user;
    user.open(dataPath("clean.h5"));
    user.panel("Holdings").parentWidget()->close();
    user.trigger("Dark");
    user.trigger("Close");
    user.restart();
    user.find<QToolButton>(recentTitle({QString::fromStdString(dataPath("clean.h5"))})).click();
    user.settle();
    EXPECT_TRUE(themeOf(user.panel("Layout").view()).isDark);
    EXPECT_TRUE(user.panel("Devices").isVisible());
    EXPECT_FALSE(user.panel("Holdings").isVisible());
    user.trigger("Reset docks");
    EXPECT_TRUE(user.panel("Holdings").isVisible());
    user.trigger("Light");
    EXPECT_FALSE(themeOf(user.panel("Layout").view()).isDark);
}

}  // namespace
}  // namespace shardscope::test
