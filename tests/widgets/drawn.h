#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <QImage>

#include "app/common/headless.h"
#include "widgets/canvas/canvas.h"

namespace shardscope::test {

/// A figure as it comes out at one size.
struct Drawn {
    explicit Drawn(FigurePtr of, QSize size = {900, 600}, const ViewState& look = {})
        : figure(std::move(of)), image(size, QImage::Format_RGB32) {
        startHeadless();
        image.fill(Theme::light().paper);
        Canvas canvas(image, Theme::light(), look);
        figure->draw(canvas, image.rect());
        scene = std::move(canvas.scene());
    }

    std::vector<std::string> labels() const {
        std::vector<std::string> texts(scene.labels.size());
        std::ranges::transform(scene.labels, texts.begin(), &Scene::Label::text);
        return texts;
    }
    std::string text(const char* between = "\n") const { return fmt::format("{}", fmt::join(labels(), between)); }
    std::string tooltipAt(QPointF point) const {
        return fmt::format("{}", fmt::join(scene.hitAt(point).value_or(Hit()).lines, "\n"));
    }
    QRectF boxOf(DeviceId device) const { return scene.marksOf({{device}}).boxes.at(0); }

    FigurePtr figure;
    QImage image;
    Scene scene;
};

}  // namespace shardscope::test
