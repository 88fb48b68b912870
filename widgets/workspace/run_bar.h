#pragma once

#include <QCheckBox>
#include <QToolBar>

#include "widgets/controls/choice.h"
#include "widgets/controls/controls.h"
#include "widgets/controls/jump_box.h"
#include "widgets/session/session.h"

namespace shardscope {

/// Above all panels: back and forward, the capture, a function's symbols, and the jump box.
class RunBar : public QToolBar {
    Q_OBJECT

public:
    explicit RunBar(Session& session);

    QAction* back() const { return back_; }
    QAction* forward() const { return forward_; }
    void focusJumpBox() { jump_->setFocus(Qt::ShortcutFocusReason); }
    void stepCapture(int by);

signals:
    /// The user has entered sizes for a function's symbols, such as `b=4, t=128`.
    void bindingsTyped(const QString& text);

private:
    void showCaptures();
    void showFunction();

    Session& session_;
    QAction* back_;
    QAction* forward_;
    QLabel* kind_ = new QLabel;
    Choice* capture_ = new Choice("Capture");
    QLabel* function_ = plainLabel();
    QLineEdit* bindings_ = textField("Sizes of the symbols", "b=4");
    QList<QAction*> capturePlaces_;
    QCheckBox* latest_ = new QCheckBox("Follow the latest");
    QAction* latestPlace_;
    QAction* bindingsPlace_;
    JumpBox* jump_;
};

}  // namespace shardscope
