#include "app/gui/saver.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QClipboard>
#include <QDrag>
#include <QFileDialog>
#include <QGuiApplication>
#include <QMimeData>

#include "app/common/outputs.h"
#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/io/write/function_map.h"
#include "model/io/write/onnx_export.h"
#include "model/io/write/pack.h"
#include "widgets/controls/export_dialog.h"
#include "widgets/export/file_names.h"
#include "widgets/views/layout/layout_figure.h"

namespace shardscope {

namespace {

std::string wroteText(const std::string& path, const std::vector<std::string>& warnings = {}) {
    return fmt::format("Wrote {}{}{}", path, warnings.empty() ? "" : ". ", fmt::join(warnings, " "));
}

}  // namespace

Saver::Saver(Session& session, QSettings& settings, QWidget& window)
    : session_(session), settings_(settings), window_(window) {}

void Saver::attempt(const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& error) {
        emit failed(error.what());
    }
}

void Saver::write(Write write) {
    const auto work = [this, write = std::move(write)](const Job& job) {
        return [this, message = write(job)] {
            --writing_;
            emit done(message);
        };
    };
    ++writing_;
    session_.tasks().start("Writing", work, [this](const std::string& message, bool wasCancelled) {
        --writing_;
        emit wasCancelled ? done(message) : failed(message);
    });
}

void Saver::writeBytes(const std::string& path, const QByteArray& bytes) {
    write([path, bytes, sources = sources()](const Job&) {
        writeOutput(path, sources, bytes);
        return wroteText(path);
    });
}

std::string Saver::askFile(const QString& title, const std::string& stem, const std::string& ending) {
    const QString suffix = QString::fromStdString(ending);
    QFileDialog dialog(&window_, title, settings_.value("savedIn").toString());
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    if (!ending.empty()) dialog.setNameFilter(QString("%1 (*.%2)").arg(suffix.toUpper(), suffix));
    dialog.setDefaultSuffix(suffix);
    dialog.selectFile(QString::fromStdString(fileStem(stem) + (ending.empty() ? "" : "." + ending)));
    if (dialog.exec() != QDialog::Accepted) return {};
    settings_.setValue("savedIn", dialog.directory().absolutePath());
    return QFile::encodeName(dialog.selectedFiles().front()).toStdString();
}

bool Saver::ask(ExportDialog& dialog) {
    // A title belongs to one figure, but leaving it out is a habit.
    if (options_.title != "") options_.title.reset();
    dialog.setOptions(options_);
    dialog.setFormat(format_);
    if (dialog.exec() != QDialog::Accepted) return false;
    options_ = dialog.options();
    format_ = dialog.format();
    return true;
}

void Saver::handle(const Panel& panel, Panel::Request request) {
    using Request = Panel::Request;
    attempt([&] {
        if (request == Request::Csv) return saveTable(panel);
        if (!panel.content().figure) return emit done("This view has no figure to export.");
        if (request == Request::Export) return saveFigure(panel);
        if (request == Request::Drag) return dragOut(panel);
        QGuiApplication::clipboard()->setImage(snapshotOf(panel));
        emit done("Copied the figure");
    });
}

void Saver::saveFigure(const Panel& panel) {
    const FigurePtr figure = panel.content().figure;
    ExportDialog dialog(figure, panel.look(), &window_);
    if (!ask(dialog)) return;
    const std::string path = askFile("Export figure", panel.topic(), endingOf(format_));
    if (!path.empty()) writeBytes(path, encodePicture(*figure, pictureFormatOf(path), options_, dialog.look()));
}

void Saver::saveTable(const Panel& panel) {
    const auto table = panel.content().table;
    if (!table) return emit done("This view has no table to export.");
    const std::string path = askFile("Export table", panel.topic(), "csv");
    if (path.empty()) return;
    write([path, table, sources = sources()](const Job&) {
        writeOutput(path, sources, QByteArray::fromStdString(csvText(table())));
        return wroteText(path);
    });
}

QImage Saver::snapshotOf(const Panel& panel) {
    return renderPicture(*panel.content().figure, {.size = {960, 540}, .scale = 2}, panel.look());
}

void Saver::dragOut(const Panel& panel) {
    const QImage image = snapshotOf(panel);
    const QString path = dragged_.filePath(QString::fromStdString(fileStem(panel.topic()) + ".png"));
    if (!dragged_.isValid() || !image.save(path))
        fail("the figure cannot be dragged: the folder for temporary files is not writable");
    auto* payload = new QMimeData;
    payload->setUrls({QUrl::fromLocalFile(path)});
    payload->setImageData(image);
    auto* drag = new QDrag(&window_);
    drag->setMimeData(payload);
    drag->setPixmap(QPixmap::fromImage(image.scaledToWidth(200, Qt::SmoothTransformation)));
    drag->exec(Qt::CopyAction);
}

void Saver::saveReport(const std::string& ending) {
    const std::string path = askFile("Export report", session_.context().runInfo().title + " report", ending);
    if (path.empty()) return;
    const bool hasTimeline = session_.timelineStatus().empty();
    const auto work = [=, this, context = session_.context(), thresholds = session_.thresholds()](const Job& job) {
        const RunContext whole{context.source, context.measured,
                               hasTimeline ? context.timeline : overviewOf(*context.source, job)};
        return [this, path, report = composeReport(whole, thresholds, job)] {
            --writing_;
            attempt([&] { writeBytes(path, encodeReportFor(path, report)); });
        };
    };
    ++writing_;
    session_.tasks().start("Composing the report", work, [this](const std::string& message, bool) {
        --writing_;
        emit failed(message);
    });
}

void Saver::saveMatchingArrays() {
    attempt([this] {
        const RunContext context = session_.context();
        const auto sample = session_.selectedArray() ? session_.selectedArray() : leadingArray(*context.measured);
        if (!sample) fail("This capture has no arrays.");
        ExportDialog dialog(layoutFigure(context.measured, *sample), {}, &window_);
        dialog.setWindowTitle("Export a figure of each matching array");
        QLineEdit* pattern = textField("Pattern of paths", "params/*/kernel");
        pattern->setText("*");
        dialog.addField("Paths", pattern);
        if (!ask(dialog)) return;
        const QString folder = QFileDialog::getExistingDirectory(&window_, "A folder for the figures",
                                                                 settings_.value("savedIn").toString());
        if (folder.isEmpty()) return;
        write([context, path = QFile::encodeName(folder).toStdString(), words = searchWords(*pattern), format = format_,
               options = options_](const Job& job) {
            const size_t count = writeLayoutPictures({context}, words, path, format, options, job);
            return wroteText(countText(static_cast<int64_t>(count), "figure") + " in " + path);
        });
    });
}

void Saver::savePack() {
    const RunContext context = session_.context();
    const std::string path = askFile("Save as one snapshot", context.runInfo().title + " packed", "h5");
    if (path.empty()) return;
    write([context, path](const Job& job) {
        return wroteText(path, pack(*context.source, path, context.measured->capture().bindings, job));
    });
}

void Saver::saveFunctions() {
    const SourcePtr source = session_.context().source;
    const std::string path = askFile("A new folder for the functions", "functions", "");
    if (path.empty()) return;
    write([source, path](const Job& job) {
        return wroteText(countText(std::ssize(writeFunctionMap(*source, path, job)), "function") + " in " + path);
    });
}

void Saver::savePlan(const MeasuredCapturePtr& planned) {
    const SourcePtr source = session_.context().source;
    const std::string path = askFile("Save plan", "plan", "h5");
    if (path.empty()) return;
    write([planned, source, path](const Job& job) {
        saveCapture(planned, source.get(), path, job);
        return wroteText(path);
    });
}

void Saver::saveOnnx(const Lookup& lookup) {
    const RunContext context = session_.context();
    const std::string path = askFile("Export lookup", lookup.name, "onnx");
    if (path.empty()) return;
    write([context, lookup, path](const Job& job) {
        return wroteText(path, exportLookupToOnnx(*context.source, *context.measured, lookup, path, job));
    });
}

}  // namespace shardscope
