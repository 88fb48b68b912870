#pragma once

#include <QVBoxLayout>
#include <QWidget>

namespace shardscope {

/// A snapshot that is built into the program.
struct Example {
    QString file;  ///< Under `resources`.
    QString title;
    QString description;
};

/// What the window shows while nothing is open.
class Welcome : public QWidget {
    Q_OBJECT

public:
    /// `formats` are the titles of what can be opened.
    Welcome(const QIcon& icon, const std::vector<std::string>& formats, const std::vector<Example>& examples);

    /// Lists recent runs, each as the paths that were opened together.
    void setRecent(const QList<QStringList>& runs);

signals:
    void filesWanted();
    void folderWanted();
    void exampleWanted(const QString& file);
    void scratchPadWanted();
    void recentChosen(const QStringList& paths);

private:
    QVBoxLayout* recent_ = new QVBoxLayout;
};

/// `runs/a`, or `a.h5 and 3 more`, for a menu or a button.
QString recentTitle(const QStringList& paths);

}  // namespace shardscope
