#include "app/gui/opener.h"

#include <QFileInfo>

#include "app/cli/inputs.h"

namespace shardscope {

namespace {

constexpr int shortestPoll = 700;
constexpr qsizetype mostRecent = 10;

Session::OpenRun openerOf(const std::vector<std::string>& paths) {
    return [paths](const Job& job) { return openSource(paths, cli::programReader(), job); };
}

}  // namespace

Opener::Opener(Session& session, QSettings& settings) : session_(session), settings_(settings) {
    poller_.setInterval(shortestPoll);
    poller_.callOnTimeout(this, &Opener::poll);
    poller_.start();
    connect(&session, &Session::changed, this, [this](Aspects aspects) {
        if ((aspects & Aspect::Run) && session_.isOpen()) remember(session_.context().runInfo().paths);
    });
}

void Opener::open(const std::vector<std::string>& paths) {
    if (paths.empty()) return;
    const bool isOpenAlready = session_.isOpen() && paths == session_.context().runInfo().paths;
    isOpenAlready ? session_.reload(openerOf(paths)) : session_.open(openerOf(paths));
}

void Opener::openOther(const std::vector<std::string>& paths) {
    if (!paths.empty()) session_.openOther(openerOf(paths));
}

void Opener::openExample(const QString& file) {
    // The reading processes need a real file.
    const QString path = exampleFolder_.filePath(QFileInfo(file).fileName());
    if (QFile::exists(path) || QFile::copy(":/" + file, path)) return open(localPaths({path}));
    emit session_.failed("The example cannot be unpacked: the folder for temporary files is not writable.");
}

void Opener::reload() {
    if (session_.isOpen()) open(session_.context().runInfo().paths);
}

void Opener::setFollowing(bool isFollowing) {
    isFollowing ? poller_.start() : poller_.stop();
}

void Opener::poll() {
    if (!session_.isOpen() || session_.isFollowing()) return;
    // Following a large run takes a small share of the machine, however long one look takes.
    poller_.setInterval(static_cast<int>(std::clamp<int64_t>(5 * session_.lastFollow().count(), shortestPoll, 60'000)));
    session_.follow([source = session_.context().source](const Job& job) { return refreshSource(*source, job); });
}

QList<QStringList> Opener::recent() const {
    QList<QStringList> runs;
    for (const QVariant& entry : settings_.value("recent").toList()) {
        if (!entry.toStringList().isEmpty()) runs << entry.toStringList();
    }
    return runs;
}

void Opener::remember(const std::vector<std::string>& paths) {
    QStringList absolute;
    for (const std::string& path : paths) absolute << QFileInfo(QFile::decodeName(path.c_str())).absoluteFilePath();
    if (absolute.isEmpty() || QFileInfo(absolute.front()).path() == exampleFolder_.path()) return;
    QVariantList runs{absolute};
    for (const QStringList& run : recent()) {
        if (run != absolute && runs.size() < mostRecent) runs << run;
    }
    settings_.setValue("recent", runs);
}

std::vector<std::string> localPaths(const QStringList& paths) {
    std::vector<std::string> encoded;
    for (const QString& path : paths) {
        if (!path.isEmpty()) encoded.push_back(QFile::encodeName(path).toStdString());
    }
    return encoded;
}

}  // namespace shardscope
