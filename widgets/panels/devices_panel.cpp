#include "widgets/panels/devices_panel.h"

#include "widgets/figures/exhibits.h"

namespace shardscope {

DevicesPanel::DevicesPanel(Session& session)
    : Panel(session, "Devices", Aspect::Inventory | Aspect::Timeline | Aspect::Moment) {
    addChoice(arrangement_);
    addChoice(measure_);
    connect(arrangement_, &QComboBox::activated, &view(), &FigureView::resetZoom);
}

void DevicesPanel::refresh(Aspects changed) {
    const Subject& subject = session_.subject();
    const auto arrangements = arrangementsOf(*subject.inventory);
    arrangement_->setOptions(namesOf(arrangements));
    measure_->setOptions({"arrays", "in use", "peak", "headroom"},
                         static_cast<int>(subject.inventory->arrays().empty() ? Measure::Peak : Measure::ArrayBytes));
    const DevicesOptions options{arrangements.at(arrangement_->currentIndex()).second,
                                 static_cast<Measure>(measure_->currentIndex()), session_.selection().moment};
    if (changed == Aspect::Moment && options.measure != Measure::InUse) return;
    if (options.measure != Measure::ArrayBytes && !session_.timelineExcuse().empty())
        return say(session_.timelineExcuse());
    present([subject, options](const Job&) { return devicesExhibit(subject, options); });
}

}  // namespace shardscope
