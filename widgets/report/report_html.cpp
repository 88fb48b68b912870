#include "widgets/report/report_html.h"

#include "model/core/wording.h"
#include "widgets/report/html_figure.h"
#include "widgets/report/report_page.h"

namespace shardscope {
namespace {

constexpr int htmlFigureWidth = 900;

QString htmlText(std::string_view text) {
    return displayText(text).toHtmlEscaped();
}

QString themeVariables(const Theme& theme) {
    return QString("--paper:%1;--panel:%2;--ink:%3;--muted:%4;--rule:%5;--accent:%6;--danger:%7;--warning:%8;")
        .arg(theme.paper.name(), theme.panel.name(), theme.ink.name(), theme.mutedInk.name(), theme.rule.name(),
             theme.accent.name(), theme.danger.name(), theme.warning.name());
}

QString cellElement(const Table::Cell& cell, const QString& attributes) {
    const auto* bytes = std::get_if<Bytes>(&cell);
    const QString exact = bytes ? QString(" title=\"%1\"").arg(htmlText(exactBytesText(bytes->count))) : "";
    return QString("<td%1%2>%3</td>").arg(attributes, exact, htmlText(cellText(cell)));
}

QString rowElement(const Report::Section& section, size_t row, QStringList attributes) {
    if (row < section.severities.size())
        attributes.front() = QString(" class=%1").arg(htmlText(severityName(section.severities[row])));
    QString html = "<tr>";
    for (qsizetype column = 0; column < attributes.size(); ++column)
        html += cellElement(section.table.rows[row][column], attributes[column]);
    if (row < section.rowLinks.size()) {
        const QString anchor = htmlText(section.rowLinks[row]);
        html += "<td>" + (anchor.isEmpty() ? "" : QString("<a href=\"#%1\">show</a>").arg(anchor)) + "</td>";
    }
    return html + "</tr>\n";
}

QString tableElement(const Report::Section& section) {
    const Table& table = section.table;
    if (table.rows.empty()) return {};
    QString html = section.hasFilter ? R"(<input type="search" placeholder="Filter" aria-label="Filter the table">)"
                                       R"(<output></output><div class="table long" tabindex="0"><table>)"
                                     : R"(<div class="table"><table>)";
    QStringList attributes;
    QString head;
    for (size_t column = 0; column < table.header.size(); ++column) {
        attributes << (isNumeric(table, column) ? " class=n" : "");
        head += QString("<th%1>%2</th>").arg(attributes.back(), htmlText(table.header[column]));
    }
    if (!section.rowLinks.empty()) head += "<th></th>";
    if (!table.header.back().empty()) html += "<thead><tr>" + head + "</tr></thead>";
    html += "<tbody>";
    for (size_t row = 0; row < table.rows.size(); ++row) html += rowElement(section, row, attributes);
    return html + "</tbody></table></div>";
}

/// A bar as wide as its share of the whole, which opens on those of its parts. An only part opens along with it.
QString flameElement(const Report::Flame& node, int64_t whole, bool isOpen) {
    const double percent = whole > 0 ? 100.0 * static_cast<double>(node.bytes) / static_cast<double>(whole) : 0;
    const QString bar = QString(R"(<span class="bar" style="--share:%1%" title="%2"><b>%3</b> %4</span>)")
                            .arg(QString::number(percent, 'f', 2), htmlText(exactBytesText(node.bytes)),
                                 htmlText(bytesText(node.bytes)), htmlText(node.name));
    if (node.parts.empty()) return "<div class=\"leaf\">" + bar + "</div>";
    QString html = QString("<details%1><summary>%2</summary>").arg(isOpen ? " open" : "", bar);
    for (const Report::Flame& part : node.parts) html += flameElement(part, whole, node.parts.size() == 1);
    return html + "</details>\n";
}

QString sectionElement(const Report::Section& section, HtmlFigures& figures) {
    QString html = section.anchor.empty() ? "<section>" : QString("<section id=\"%1\">").arg(htmlText(section.anchor));
    if (!section.heading.empty()) html += "<h2>" + htmlText(section.heading) + "</h2>";
    if (!section.text.empty()) html += "<p>" + htmlText(section.text) + "</p>";
    if (section.figure) html += figures.element(*section.figure, {htmlFigureWidth, qRound(section.figureHeight * 1.2)});
    if (section.flame) {
        html += "<p>Click a line to open what it is made of.</p><div class=\"flame\">" +
                flameElement(*section.flame, section.flame->bytes, true) + "</div>";
    }
    return html + tableElement(section) + "</section>\n";
}

}  // namespace

QByteArray encodeHtmlReport(const Report& report) {
    HtmlFigures figures;
    QString contents;
    QString body;
    for (const Report::Section& section : report.sections) {
        body += sectionElement(section, figures);
        if (!section.heading.empty() && !section.anchor.empty())
            contents += QString("<a href=\"#%1\">%2</a>").arg(htmlText(section.anchor), htmlText(section.heading));
    }
    return QString::fromUtf8(reportPage)
        .arg(htmlText(report.title), htmlText(report.subtitle), themeVariables(Theme::light()),
             themeVariables(Theme::dark()), contents, body, QString::fromUtf8(figures.tooltips()))
        .toUtf8();
}

}  // namespace shardscope
