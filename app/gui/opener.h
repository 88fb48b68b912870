#pragma once

#include <QSettings>
#include <QTemporaryDir>
#include <QTimer>

#include "widgets/session/session.h"

namespace shardscope {

/// Gives the session its runs: opens paths, remembers them, and follows a run that is being written.
class Opener : public QObject {
public:
    Opener(Session& session, QSettings& settings);

    void open(const std::vector<std::string>& paths);
    void openOther(const std::vector<std::string>& paths);
    /// `file` is that of an Example.
    void openExample(const QString& file);
    void reload();
    void setFollowing(bool isFollowing);

    /// The paths of the runs that were opened lately, the newest first.
    QList<QStringList> recent() const;

private:
    void remember(const std::vector<std::string>& paths);
    void poll();

    Session& session_;
    QSettings& settings_;
    QTemporaryDir exampleFolder_;
    QTimer poller_;
};

std::vector<std::string> localPaths(const QStringList& paths);

}  // namespace shardscope
