#include "widgets/canvas/scene.h"

#include <QStringList>
#include <span>

#include "widgets/theme/fonts.h"

namespace shardscope {

std::optional<Hit> Scene::hitAt(QPointF point) const {
    for (auto region = regions.rbegin(); region != regions.rend(); ++region) {
        if (!region->first.contains(point)) continue;
        if (auto hit = region->second(point)) return hit;
    }
    return std::nullopt;
}

Marks Scene::marksOf(const Focus& focus) const {
    Marks marks;
    for (const auto& locate : locators) locate(focus, marks);
    return marks;
}

QString Scene::description() const {
    QStringList words;
    for (const Label& label : std::span(labels).first(std::min<size_t>(3, labels.size())))
        words << displayText(label.text);
    return words.join(". ");
}

}  // namespace shardscope
