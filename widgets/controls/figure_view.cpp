#include "widgets/controls/figure_view.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>

#include "widgets/canvas/frame.h"
#include "widgets/controls/appearance.h"

namespace shardscope {

FigureView::FigureView(QWidget* parent) : QWidget(parent) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setMinimumSize(120, 80);
}

void FigureView::setFigure(FigurePtr figure) {
    figure_ = std::move(figure);
    hovered_ = {};
    redrawSoon();
}

void FigureView::setViewport(const QRectF& viewport) {
    const QSizeF size = viewport.size().boundedTo({1, 1});
    look_.viewport = {
        {std::clamp(viewport.left(), 0.0, 1 - size.width()), std::clamp(viewport.top(), 0.0, 1 - size.height())}, size};
    hovered_ = {};
    redrawSoon();
}

void FigureView::setSelected(const Focus& focus) {
    if (std::exchange(look_.selected, focus) == focus) return;
    isStale_ |= figure_ && figure_->drawsSelection();
    update();
}

void FigureView::setPointed(const Focus& focus) {
    if (std::exchange(pointed_, focus) != focus) update();
}

void FigureView::redrawSoon() {
    isStale_ = true;
    update();
}

const Scene& FigureView::scene() {
    const QSize pixels = (QSizeF(size()) * devicePixelRatioF()).grownBy({0, 0, 0.49, 0.49}).toSize();
    if (!isStale_ && picture_.size() == pixels) return scene_;
    if (picture_.size() != pixels) picture_ = QImage(pixels, QImage::Format_RGB32);
    picture_.setDevicePixelRatio(devicePixelRatioF());
    const Theme& theme = themeOf(*this);
    picture_.fill(theme.paper);
    Canvas canvas(picture_, theme, look_);
    try {
        if (figure_) figure_->draw(canvas, rect());
    } catch (const std::exception& error) {
        // An exception must not pass through Qt's event loop.
        canvas.scene() = {};
        canvas.fill(rect(), theme.paper);
        drawMessage(canvas, rect(), "This cannot be drawn", error.what());
    }

    scene_ = std::move(canvas.scene());
    scene_.figure = figure_;
    isStale_ = false;
    setAccessibleDescription(scene_.description());
    return scene_;
}

void FigureView::paintEvent(QPaintEvent* /*event*/) {
    Marks marks = scene().marksOf(pointed_);
    if (!hovered_.isEmpty() && marks.boxes.empty()) marks.boxes.push_back(hovered_);
    const Theme& theme = themeOf(*this);
    Canvas canvas(*this, theme);
    canvas.painter().drawImage(0, 0, picture_);
    canvas.highlight(scene_.marksOf(look_.selected), theme.ink);
    canvas.highlight(marks, theme.accent);
    if (drag_ == Drag::Stretch) canvas.fill(stretchBox(), translucent(theme.accent, 0.2));
    if (hasFocus() && window()->testAttribute(Qt::WA_KeyboardFocusChange)) canvas.outline(rect(), theme.accent);
}

void FigureView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) redrawSoon();
    QWidget::changeEvent(event);
}

void FigureView::hover(std::optional<QPointF> point) {
    const auto hit = point ? scene().hitAt(*point) : std::nullopt;
    const QRectF outline = hit ? hit->outline : QRectF();
    if (std::exchange(hovered_, outline) != outline) update();
    if (hit && point) {
        QToolTip::showText(mapToGlobal(*point).toPoint() + QPoint(10, 2), tooltipOf(hit->lines), this);
    } else {
        QToolTip::hideText();
    }
    emit pointedAt(hit ? hit->focus : Focus());
}

void FigureView::changeViewport(const QRectF& viewport) {
    const QRectF before = look_.viewport;
    setViewport(viewport);
    if (look_.viewport != before) emit viewportChanged();
}

void FigureView::zoomBy(double factor) {
    zoomAround(scene().zoomArea.center(), factor);
}

void FigureView::zoomAround(QPointF point, double factor) {
    const QRectF area = scene_.zoomArea;
    if (area.isEmpty()) return;
    const QRectF view = look_.viewport;
    // Zooming out, the direction that went further in comes back first, so the picture regains its proportions.
    const double deepest = std::min(view.width(), view.height()) / factor;
    const auto zoomed = [&](double length, double most) {
        const double wanted = factor > 1 ? length / factor : std::max(length, deepest);
        return std::clamp(wanted, std::min(1 / most, length), 1.0);
    };
    const QSizeF size(zoomed(view.width(), scene_.mostZoom.width()), zoomed(view.height(), scene_.mostZoom.height()));
    const double across = std::clamp((point.x() - area.left()) / area.width(), 0.0, 1.0);
    const double down = std::clamp((point.y() - area.top()) / area.height(), 0.0, 1.0);
    changeViewport(
        {view.topLeft() + QPointF(across * (view.width() - size.width()), down * (view.height() - size.height())),
         size});
}

void FigureView::panBy(QPointF pixels) {
    const QRectF area = scene_.zoomArea;
    const QRectF view = look_.viewport;
    if (area.isEmpty()) return;
    changeViewport(
        view.translated(-pixels.x() / area.width() * view.width(), -pixels.y() / area.height() * view.height()));
}

QRectF FigureView::stretchBox() const {
    const QRectF area = scene_.zoomArea;
    return QRectF(QPointF(pressedAt_.x(), area.top()), QPointF(draggedTo_.x(), area.bottom())).normalized() & area;
}

void FigureView::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton) return event->ignore();
    drag_ = event->button() == Qt::MiddleButton ? Drag::Pan : Drag::Undecided;
    pressedAt_ = draggedTo_ = event->position();
}

void FigureView::mouseMoveEvent(QMouseEvent* event) {
    if (drag_ == Drag::None) return hover(event->position());
    if (drag_ == Drag::Undecided) {
        if ((event->position() - pressedAt_).manhattanLength() < QApplication::startDragDistance()) return;
        hover(std::nullopt);
        const bool isInside = scene().zoomArea.contains(pressedAt_);
        if (isInside && dragZooms_ && !(event->modifiers() & Qt::ShiftModifier)) {
            drag_ = Drag::Stretch;
        } else if (isInside && isZoomed()) {
            drag_ = Drag::Pan;
        } else {
            drag_ = Drag::None;
            emit draggedOut();
            return;
        }
    }
    const QPointF moved = event->position() - std::exchange(draggedTo_, event->position());
    if (drag_ == Drag::Pan) panBy(moved);
    update();
}

void FigureView::mouseReleaseEvent(QMouseEvent* event) {
    const Drag drag = std::exchange(drag_, Drag::None);
    if (drag == Drag::Undecided) emit clicked(scene().hitAt(event->position()).value_or(Hit()));
    if (drag == Drag::Stretch && stretchBox().width() > 2) {
        const QRectF area = scene_.zoomArea;
        const QRectF view = look_.viewport;
        const double perPixel = view.width() / area.width();
        const double width = std::max(stretchBox().width() * perPixel, 1 / scene_.mostZoom.width());
        changeViewport({view.left() + (stretchBox().center().x() - area.left()) * perPixel - width / 2, 0, width, 1});
    }
    update();
}

void FigureView::mouseDoubleClickEvent(QMouseEvent* event) {
    const auto branch = scene().hitAt(event->position()).value_or(Hit()).branch;
    if (branch) {
        emit branchOpened(*branch);
    } else {
        resetZoom();
    }
}

void FigureView::wheelEvent(QWheelEvent* event) {
    QToolTip::hideText();
    const QPoint turn = event->angleDelta();
    if (std::abs(turn.x()) > std::abs(turn.y())) return panBy({turn.x() / 2.0, 0});
    if (turn.y() != 0) zoomAround(event->position(), std::pow(1.35, turn.y() / 120.0));
}

void FigureView::keyPressEvent(QKeyEvent* event) {
    constexpr double panStep = 60;
    switch (event->key()) {
        case Qt::Key_Plus:
        case Qt::Key_Equal:
            return zoomBy(1.5);
        case Qt::Key_Minus:
            return zoomBy(1 / 1.5);
        case Qt::Key_0:
        case Qt::Key_Home:
            return resetZoom();
        case Qt::Key_Left:
        case Qt::Key_Right:
            return panBy({event->key() == Qt::Key_Left ? panStep : -panStep, 0});
        case Qt::Key_Up:
        case Qt::Key_Down:
            return panBy({0, event->key() == Qt::Key_Up ? panStep : -panStep});
        default:
            QWidget::keyPressEvent(event);
    }
}

void FigureView::leaveEvent(QEvent* /*event*/) {
    hover(std::nullopt);
}

}  // namespace shardscope
