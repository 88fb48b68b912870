#pragma once

#include <QObject>
#include <QSettings>

namespace shardscope {

/// Keeps the program light or dark, as the user chose or else as the desktop is.
class ThemeSwitch : public QObject {
    Q_OBJECT

public:
    enum class Mode { System, Light, Dark };

    explicit ThemeSwitch(QSettings& settings);

    Mode mode() const;
    void setMode(Mode mode);

private slots:
    void readPortal();

private:
    void apply();

    QSettings& settings_;
    bool isDesktopDark_;
    std::optional<bool> isDark_;
};

}  // namespace shardscope
