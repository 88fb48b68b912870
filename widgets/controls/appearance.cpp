#include "widgets/controls/appearance.h"

#include <QApplication>
#include <QToolTip>
#include <QWidget>

#include "widgets/theme/fonts.h"

namespace shardscope {
namespace {

QPalette paletteOf(const Theme& theme) {
    QPalette palette(theme.panel, theme.panel);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                            QPalette::HighlightedText}) {
        palette.setColor(role, theme.ink);
        palette.setColor(QPalette::Disabled, role, blend(theme.mutedInk, theme.panel, 0.3));
    }
    for (const auto role : {QPalette::Base, QPalette::Button, QPalette::ToolTipBase})
        palette.setColor(role, theme.paper);
    palette.setColor(QPalette::AlternateBase, theme.panel);
    palette.setColor(QPalette::PlaceholderText, theme.mutedInk);
    palette.setColor(QPalette::Highlight, blend(theme.paper, theme.accent, theme.isDark ? 0.36 : 0.22));
    palette.setColor(QPalette::Link, theme.accent);
    return palette;
}

constexpr auto styleSheet = R"(
    QMainWindow::separator, QSplitter::handle { background: @rule; width: 1px; height: 1px; }
    QToolBar { border: none; border-bottom: 1px solid @rule; spacing: 4px; padding: 3px 6px; }
    QMenuBar { background: @panel; }
    QStatusBar { border-top: 1px solid @rule; }
    QStatusBar::item, QTabWidget::pane { border: none; }
    QTabBar { qproperty-drawBase: 0; }
    QTabBar::tab { color: @muted; padding: 6px 8px 4px; border: none; border-bottom: 2px solid transparent; }
    QTabBar::tab:hover { color: @ink; }
    QTabBar::tab:selected { color: @ink; border-bottom-color: @accent; }
    QTabBar::tab:selected:focus { background: @hover; }
    QTreeView::item { padding: 2px 3px; }
    QAbstractScrollArea::corner { background: @paper; border: none; }
    QCheckBox::indicator:unchecked { width: 12px; height: 12px; background: @paper; border: 1px solid @grip; }
    QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
    #suggestions { background: @paper; border: 1px solid @muted; }
    #suggestions::item { padding: 3px; }
    QScrollBar { background: @paper; border: none; }
    QScrollBar:vertical { width: 11px; }
    QScrollBar:horizontal { height: 11px; }
    QScrollBar::handle { background: @grip; border-radius: 3px; margin: 2px; min-width: 24px; min-height: 24px; }
    QScrollBar::handle:vertical { min-width: 0; }
    QScrollBar::handle:horizontal { min-height: 0; }
    QScrollBar::handle:hover { background: @muted; }
    QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
    QScrollBar::add-page, QScrollBar::sub-page { background: none; }
    QHeaderView::section { background: @paper; color: @muted; padding: 3px 6px; border: none; border-bottom: 1px solid @rule; }
    QToolButton { border: 1px solid transparent; border-radius: 4px; padding: 3px 4px; }
    QToolButton:hover, QToolButton:checked { background: @hover; }
    QToolButton:focus { border-color: @accent; }
    QToolButton::menu-indicator { image: none; }
    QTabBar QToolButton { background: @panel; border-radius: 0; padding: 0; }
    QLineEdit[frame="true"], QPlainTextEdit { background: @paper; border: 1px solid @rule; border-radius: 4px; padding: 2px 3px; }
    QLineEdit[frame="true"]:focus, QPlainTextEdit:focus { border-color: @accent; }
    QToolTip { background: @paper; color: @ink; border: 1px solid @muted; padding: 4px; }
    QLabel[tone="title"] { font-weight: 600; padding-right: 2px; }
    QLabel[tone="muted"] { color: @muted; }
    QLabel[tone="fault"] { color: @danger; }
    #banner { background: @hover; }
    #banner[tone="fault"] { background: @alarm; }
    #example { background: @panel; border: 1px solid @rule; border-radius: 8px; }
    #example:hover, #example:focus { background: @hover; border-color: @accent; }
    #dropZone { background: @paper; border: 2px dashed @rule; border-radius: 14px; }
)";

}  // namespace

void applyTheme(const Theme& theme) {
    QString sheet = styleSheet;
    const std::pair<const char*, QColor> colors[] = {{"@rule", theme.rule},
                                                     {"@panel", theme.panel},
                                                     {"@paper", theme.paper},
                                                     {"@ink", theme.ink},
                                                     {"@muted", theme.mutedInk},
                                                     {"@accent", theme.accent},
                                                     {"@danger", theme.danger},
                                                     {"@grip", blend(theme.rule, theme.mutedInk, 0.3)},
                                                     {"@hover", blend(theme.panel, theme.accent, 0.14)},
                                                     {"@alarm", blend(theme.panel, theme.danger, 0.18)}};
    for (const auto& [name, color] : colors) sheet.replace(name, color.name());
    // Widgets under a style sheet keep the palette that they were polished with, so the sheet goes first and comes back
    // last.
    qApp->setStyleSheet({});
    QFont font = QApplication::font();
    font.setFamily(displayText(fontFamily));
    QApplication::setFont(font);
    QApplication::setPalette(paletteOf(theme));
    QToolTip::setPalette(paletteOf(theme));
    qApp->setStyleSheet(sheet);
}

const Theme& themeOf(const QWidget& widget) {
    return widget.palette().color(QPalette::Window).lightness() < 128 ? Theme::dark() : Theme::light();
}

}  // namespace shardscope
