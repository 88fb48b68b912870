#include "widgets/workspace/run_bar.h"

#include <fmt/format.h>

#include "model/core/text.h"
#include "model/core/wording.h"
#include "widgets/charts/captions.h"

namespace shardscope {

RunBar::RunBar(Session& session) : QToolBar("Run"), session_(session), jump_(new JumpBox(session)) {
    setMovable(false);
    toggleViewAction()->setVisible(false);
    back_ = addAction("&Back", QKeySequence::Back, &session, &Session::goBack);
    back_->setIconText("←");
    back_->setToolTip("Back to the last selection (Alt+Left)");
    forward_ = addAction("&Forward", QKeySequence::Forward, &session, &Session::goForward);
    forward_->setIconText("→");
    forward_->setToolTip("Forward again (Alt+Right)");
    for (QAction* action : {back_, forward_}) widgetForAction(action)->setAccessibleName(action->toolTip());
    capturePlaces_ = {addWidget(kind_), addWidget(capture_)};
    capture_->setMinimumWidth(130);
    latest_->setToolTip("Go to each new capture as the job writes it");
    latestPlace_ = addWidget(latest_);
    bindings_->setMaximumWidth(150);
    bindings_->setToolTip("The sizes of the symbols in these shapes. Enter applies them.");
    bindingsPlace_ = addWidget(bindings_);
    function_->setWordWrap(false);
    function_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    function_->setProperty("tone", "muted");
    function_->setIndent(8);
    addWidget(function_);
    jump_->setFixedWidth(300);
    addWidget(jump_);

    connect(capture_, &QComboBox::activated, this, [this](int index) {
        session_.edit([&](Selection& next) { next.capture = session_.context().runInfo().captures.at(index).name; });
    });
    connect(latest_, &QCheckBox::clicked, &session, &Session::setFollowsLatest);
    connect(bindings_, &QLineEdit::returnPressed, this, [this] { emit bindingsTyped(bindings_->text()); });
    connect(&session, &Session::changed, this, [this](Aspects aspects) {
        back_->setEnabled(session_.history().canGoBack());
        forward_->setEnabled(session_.history().canGoForward());
        latest_->setChecked(session_.followsLatest());
        latestPlace_->setVisible(session_.isLive() || session_.followsLatest());
        if (session_.isOpen() && (aspects & Aspect::Captures)) showCaptures();
        if (session_.isOpen() && (aspects & (Aspect::MeasuredCapture | Aspect::Following))) showFunction();
    });
}

void RunBar::stepCapture(int by) {
    const int next = capture_->currentIndex() + by;
    if (session_.isOpen() && next >= 0 && next < capture_->count()) capture_->choose(next);
}

void RunBar::showCaptures() {
    QStringList names;
    int current = -1;
    for (const CaptureInfo& capture : session_.context().runInfo().captures) {
        if (capture.name == session_.selection().capture) current = static_cast<int>(names.size());
        names << displayText(capture.name);
    }
    capture_->setOptions(names, current);
    for (QAction* place : capturePlaces_) place->setVisible(!names.isEmpty());
}

void RunBar::showFunction() {
    const MeasuredCapture& measured = *session_.context().measured;
    const Capture& capture = measured.capture();
    kind_->setText(capture.function ? "Method" : "Capture");
    std::vector<std::string> facts{session_.context().runInfo().captures.empty()
                                       ? "no captures"
                                       : countText(std::ssize(measured.arrays()), "array")};
    if (const auto& function = capture.function) {
        facts.push_back(function->deviceCount < 0 ? "device count unknown"
                                                  : "exported for " + countText(function->deviceCount, "device"));
        facts.push_back(function->platforms);
    } else {
        facts.push_back(countText(std::ssize(measured.devices()), "device"));
        facts.push_back(session_.context().runInfo().producer);
    }
    if (capture.info.isPrediction()) facts.insert(facts.begin(), "Prediction, not a recording");
    if (session_.isLive()) facts.insert(facts.begin(), "● live");
    // The last fact matters least.
    constexpr size_t longest = 90;
    if (factsText(facts).size() > longest) facts.pop_back();
    function_->setText(displayText(shortened(factsText(std::move(facts)), longest)));
    QStringList sizes;
    for (const auto& [symbol, size] : capture.bindings) sizes << displayText(fmt::format("{}={}", symbol, size));
    bindings_->setText(sizes.join(", "));
    bindingsPlace_->setVisible(!sizes.isEmpty());
}

}  // namespace shardscope
