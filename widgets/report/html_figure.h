#pragma once

#include <QHash>
#include <QJsonArray>
#include <QString>

#include "widgets/canvas/canvas.h"

namespace shardscope {

/// Writes figures into a page, in both themes, and gathers their tooltips for its script.
class HtmlFigures {
public:
    QString element(const Figure& figure, QSize size);
    /// JSON: `lines` has each distinct line of text, and `figures` for each figure its regions, as left, top, width,
    /// height and then the numbers of their lines.
    QByteArray tooltips() const;

private:
    void addTooltips(const Scene& scene, QSize size);
    int numberOf(const std::string& line);

    qsizetype bytes_ = 0;
    QHash<QString, int> numbers_;
    QJsonArray lines_;
    QJsonArray figures_;
};

}  // namespace shardscope
