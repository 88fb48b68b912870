#include "widgets/report/html_figure.h"

#include <QBuffer>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>

#include "model/core/error.h"
#include "widgets/export/picture.h"
#include "widgets/report/tooltip_regions.h"

namespace shardscope {
namespace {

/// A figure of many marks is smaller as an image than as SVG.
constexpr qsizetype largestSvg = 60'000;
/// Images have two pixels to the unit until a page's figures take this many bytes, and one from there on.
constexpr qsizetype sharpFigureBytes = 2'000'000;
/// The PNG quality that Qt turns into zlib's level 7.
constexpr int smallPngQuality = 20;
constexpr size_t mostRegions = 1500;

/// Draws another figure, and keeps the scene that it leaves.
class SceneKeeper : public Figure {
public:
    SceneKeeper(const Figure& figure, Scene& kept) : figure_(figure), kept_(kept) {}

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        figure_.draw(canvas, bounds);
        kept_ = canvas.scene();
    }

private:
    const Figure& figure_;
    Scene& kept_;
};

QString svgElement(const Figure& figure, QSize size, const Theme& theme) {
    const QByteArray svg = encodePicture(figure, PictureFormat::Svg, {.size = size, .textScale = 1, .theme = &theme});
    // Within a page, an SVG's title would be a tooltip over all of it.
    static const QRegularExpression title("<title>[^<]*</title>");
    return QString::fromUtf8(svg.mid(svg.indexOf("<svg"))).remove(title);
}

QString imageElement(const Figure& figure, QSize size, const Theme& theme, double scale) {
    const QImage image = renderPicture(figure, {.size = size, .scale = scale, .textScale = 1, .theme = &theme});
    QBuffer file;
    if (!image.save(&file, "PNG", smallPngQuality)) fail("the image could not be encoded");
    return QString(R"(<img alt="" src="data:image/png;base64,%1">)").arg(QString::fromLatin1(file.data().toBase64()));
}

}  // namespace

QString HtmlFigures::element(const Figure& figure, QSize size) {
    Scene scene;
    QString light = svgElement(SceneKeeper(figure, scene), size, Theme::light());
    const bool isImage = light.size() > largestSvg;
    const double scale = bytes_ < sharpFigureBytes ? 2 : 1;
    if (isImage) light = imageElement(figure, size, Theme::light(), scale);
    const QString dark =
        isImage ? imageElement(figure, size, Theme::dark(), scale) : svgElement(figure, size, Theme::dark());
    bytes_ += light.size() + dark.size();
    addTooltips(scene, size);
    return QString(R"(<figure data-width="%1" aria-label="%2"><div class="light">%3</div><div class="dark">%4</div>)"
                   "</figure>")
        .arg(QString::number(size.width()), scene.description().toHtmlEscaped(), light, dark);
}

void HtmlFigures::addTooltips(const Scene& scene, QSize size) {
    QJsonArray all;
    for (const auto& [box, lines] : tooltipRegions(scene, size, mostRegions)) {
        QJsonArray region{box.x(), box.y(), box.width(), box.height()};
        for (const std::string& line : lines) region.append(numberOf(line));
        all.append(region);
    }
    figures_.append(all);
}

int HtmlFigures::numberOf(const std::string& line) {
    const QString text = displayText(line);
    if (!numbers_.contains(text)) {
        numbers_.insert(text, static_cast<int>(lines_.size()));
        lines_.append(text);
    }
    return numbers_[text];
}

QByteArray HtmlFigures::tooltips() const {
    const QJsonObject all{{"lines", lines_}, {"figures", figures_}};
    // No name may end the script element that holds this.
    return QJsonDocument(all).toJson(QJsonDocument::Compact).replace("<", "\\u003c");
}

}  // namespace shardscope
