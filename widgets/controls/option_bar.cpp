#include "widgets/controls/option_bar.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QCheckBox>
#include <QSpinBox>

#include "widgets/controls/axes_picker.h"
#include "widgets/controls/controls.h"

namespace shardscope {
namespace {

/// Spin boxes in a row, of which as many are shown as are needed.
class IndexBoxes : public QWidget {
public:
    explicit IndexBoxes(std::function<void(std::string)> onEdit) : onEdit_(std::move(onEdit)) {
        row_->setContentsMargins({});
    }

    void showIndices(const Control::Indices& form) {
        while (boxes_.size() < form.indices.size()) addBox();
        count_ = form.indices.size();
        for (size_t n = 0; n < boxes_.size(); ++n) {
            QSpinBox& box = *boxes_[n];
            box.setVisible(n < count_ && !form.indices[n].prefix.empty());
            if (n >= count_) continue;
            const QSignalBlocker quiet(box);
            box.setPrefix(displayText(form.indices[n].prefix));
            box.setAccessibleName(box.prefix().trimmed());
            box.setSpecialValueText(displayText(form.noneText));
            box.setRange(form.noneText.empty() ? 0 : -1,
                         static_cast<int>(std::min<int64_t>(form.indices[n].last, INT_MAX)));
            if (box.value() != form.indices[n].value) box.setValue(static_cast<int>(form.indices[n].value));
        }
    }

private:
    void addBox() {
        QSpinBox* box = boxes_.emplace_back(new QSpinBox);
        box->setMinimumWidth(60);
        row_->addWidget(box);
        connect(box, &QSpinBox::valueChanged, this, [this] {
            std::vector<int> values(count_);
            for (size_t n = 0; n < count_; ++n) values[n] = boxes_[n]->value();
            onEdit_(fmt::format("{}", fmt::join(values, ",")));
        });
    }

    std::function<void(std::string)> onEdit_;
    QHBoxLayout* row_ = new QHBoxLayout(this);
    std::vector<QSpinBox*> boxes_;
    size_t count_ = 0;
};

/// The property in which the button of a branch keeps the path that it goes up to.
constexpr const char* valueProperty = "optionValue";

}  // namespace

OptionBar::OptionBar() {
    row_->setContentsMargins({});
    row_->setSpacing(4);
}

void OptionBar::showControls(const std::vector<Control>& controls) {
    wanted_.clear();
    for (const Control& control : controls)
        std::visit([&](const auto& form) { this->showControl(control.option, form); }, control.form);
    for (const auto& [key, widget] : widgets_) widget->setVisible(std::ranges::count(wanted_, widget) > 0);
    for (int place = 0; QWidget * widget : wanted_) {
        if (row_->indexOf(widget) != place) {
            row_->removeWidget(widget);
            row_->insertWidget(place, widget);
        }
        ++place;
    }
}

template <typename Widget, typename Make>
Widget& OptionBar::widgetFor(const Option& option, Make make) {
    QWidget*& widget = widgets_[{option.flag, option.name}];
    if (!widget) row_->addWidget(widget = make());
    return *static_cast<Widget*>(wanted_.emplace_back(widget));
}

void OptionBar::showControl(const Option& option, const Control::List& list) {
    if (list.alternatives.size() < 2) return;
    auto& choice = widgetFor<Choice>(option, [&] {
        auto* made = new Choice(displayText(option.name));
        connect(made, &QComboBox::activated, this, [this, made, flag = option.flag](int index) {
            set(flag, made->itemData(index).toByteArray().toStdString());
        });
        return made;
    });
    QStringList labels;
    for (const Alternative& one : list.alternatives) labels << displayText(one.label.empty() ? one.value : one.label);
    choice.setOptions(labels, static_cast<int>(list.chosen));
    for (int n = 0; n < choice.count(); ++n)
        choice.setItemData(n, QByteArray::fromStdString(list.alternatives[n].value));
}

void OptionBar::showControl(const Option& option, const Control::Toggle& toggle) {
    auto& box = widgetFor<QCheckBox>(option, [&] {
        auto* made = new QCheckBox(menuText(option.name));
        connect(made, &QCheckBox::clicked, this,
                [this, flag = option.flag](bool isOn) { set(flag, isOn ? "on" : "off"); });
        return made;
    });
    box.setChecked(toggle.isOn);
}

void OptionBar::showControl(const Option& option, const Control::Indices& indices) {
    widgetFor<IndexBoxes>(option, [&] {
        return new IndexBoxes([this, flag = option.flag](std::string value) { set(flag, std::move(value)); });
    }).showIndices(indices);
}

void OptionBar::showControl(const Option& option, const Control::Axes& axes) {
    widgetFor<AxesPicker>(option, [&] {
        auto* made = new AxesPicker;
        connect(made, &AxesPicker::chosen, this,
                [this, flag = option.flag](int down, int across) { set(flag, fmt::format("{},{}", down, across)); });
        return made;
    }).showAxes(axes.names, axes.shown);
}

void OptionBar::showControl(const Option& option, const Control::Text& text) {
    auto& field = widgetFor<QLineEdit>(option, [&] {
        QLineEdit* made = textField(displayText(option.name), displayText(option.name));
        made->setClearButtonEnabled(true);
        connect(made, &QLineEdit::textChanged, this,
                [this, made, flag = option.flag] { set(flag, searchWords(*made)); });
        return made;
    });
    const QSignalBlocker quiet(field);
    if (searchWords(field) != text.value && !field.hasFocus()) field.setText(QString::fromStdString(text.value));
}

void OptionBar::showControl(const Option& option, const Control::Branch& branch) {
    if (!branch.parent) return;
    widgetFor<QToolButton>(option, [&] {
        QToolButton* made = toolButton("↑ Up", "Back to the level above. A double click goes into a level.");
        connect(made, &QToolButton::clicked, this, [this, made, flag = option.flag] {
            set(flag, made->property(valueProperty).toByteArray().toStdString());
        });
        return made;
    }).setProperty(valueProperty, QByteArray::fromStdString(*branch.parent));
}

}  // namespace shardscope
