#include "widgets/export/file_names.h"

#include <QHash>
#include <QRegularExpression>

namespace shardscope {

std::string fileStem(const std::string& name) {
    constexpr qsizetype longest = 60;  // of at most 4 bytes each, within the usual 255
    static const QRegularExpression unsafe("[^\\p{L}\\p{N}_.-]+");
    static const QRegularExpression edges("^[._-]+|[._]+$");
    const QString stem =
        QString::fromStdString(name).replace('/', '.').replace(unsafe, "_").right(longest).remove(edges);
    return stem.isEmpty() ? "unnamed" : stem.toStdString();
}

std::vector<std::string> distinctFileStems(const std::vector<std::string>& names) {
    std::vector<std::string> stems;
    QHash<QString, int> uses;
    for (const std::string& name : names) {
        const std::string stem = fileStem(name);
        const int use = ++uses[QString::fromStdString(stem).toCaseFolded()];
        // No stem has a `~` of its own.
        stems.push_back(use == 1 ? stem : stem + "~" + std::to_string(use));
    }
    return stems;
}

}  // namespace shardscope
