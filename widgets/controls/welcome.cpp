#include "widgets/controls/welcome.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QPushButton>

#include "widgets/controls/controls.h"

namespace shardscope {

namespace {

QPushButton* exampleCard(const Example& example) {
    auto* card = new QPushButton;
    card->setObjectName("example");
    card->setAccessibleName(example.title);
    card->setAccessibleDescription(example.description);
    card->setCursor(Qt::PointingHandCursor);
    card->setMinimumSize(200, 7 * card->fontMetrics().lineSpacing());
    card->setMaximumWidth(310);
    auto* lines = new QVBoxLayout(card);
    lines->setContentsMargins(14, 12, 14, 8);
    for (const auto& [text, tone] : {std::pair{example.title, "title"}, {example.description, "muted"}}) {
        QLabel* label = plainLabel(text);
        label->setProperty("tone", tone);
        label->setAttribute(Qt::WA_TransparentForMouseEvents);
        lines->addWidget(label);
    }
    lines->addStretch();
    return card;
}

}  // namespace

Welcome::Welcome(const QIcon& icon, const std::vector<std::string>& formats, const std::vector<Example>& examples) {
    auto* zone = new QFrame;
    zone->setObjectName("dropZone");
    auto* outer = new QVBoxLayout(this);
    outer->setContentsMargins(28, 28, 28, 28);
    outer->addWidget(zone);

    auto* picture = new QLabel;
    picture->setPixmap(icon.pixmap({72, 72}, devicePixelRatioF()));
    QLabel* heading = plainLabel("Drop a snapshot or a run's folder here");
    QFont large = heading->font();
    large.setPointSizeF(large.pointSizeF() * 1.8);
    heading->setFont(large);
    QLabel* kinds = plainLabel();
    kinds->setContentsMargins(120, 0, 120, 0);
    setRemark(*kinds, fmt::format("It opens {}, and shardings as text.", fmt::join(formats, ", ")));

    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    for (const auto& [text, signal] : {std::pair{"Open f&iles…", &Welcome::filesWanted},
                                       {"Open a f&older…", &Welcome::folderWanted},
                                       {"&Paste a sharding", &Welcome::scratchPadWanted}}) {
        auto* button = new QPushButton(text);
        button->setMinimumSize(150, 32);
        connect(button, &QPushButton::clicked, this, signal);
        buttons->addWidget(button);
    }
    buttons->addStretch();

    auto* cards = new QHBoxLayout;
    cards->addStretch();
    for (const Example& example : examples) {
        QPushButton* card = exampleCard(example);
        connect(card, &QPushButton::clicked, this, [this, file = example.file] { emit exampleWanted(file); });
        cards->addWidget(card, 10);
    }
    cards->addStretch();
    QLabel* invitation = plainLabel();
    setRemark(*invitation, "Or start with an example");
    invitation->setAlignment(Qt::AlignCenter);

    auto* column = new QVBoxLayout(zone);
    column->setSpacing(10);
    column->addStretch(2);
    for (QLabel* label : {picture, heading, kinds}) {
        label->setAlignment(Qt::AlignCenter);
        column->addWidget(label);
    }
    column->addSpacing(12);
    column->addLayout(buttons);
    column->addSpacing(16);
    column->addWidget(invitation);
    column->addLayout(cards);
    column->addSpacing(8);
    recent_->setSpacing(0);
    column->addLayout(recent_);
    column->addStretch(3);
}

void Welcome::setRecent(const QList<QStringList>& runs) {
    while (const std::unique_ptr<QLayoutItem> item{recent_->takeAt(0)}) item->widget()->deleteLater();
    for (const QStringList& paths : runs.mid(0, 5)) {
        recent_->addWidget(toolButton(recentTitle(paths), "Open it again", [this, paths] { emit recentChosen(paths); }),
                           0, Qt::AlignHCenter);
    }
}

QString recentTitle(const QStringList& paths) {
    constexpr qsizetype longest = 70;
    const QString first = paths.value(0);
    const QString title = menuText((first.size() > longest ? "…" + first.right(longest) : first).toStdString());
    return paths.size() > 1 ? title + QString(" and %1 more").arg(paths.size() - 1) : title;
}

}  // namespace shardscope
