#pragma once

#include "widgets/viewspec/view_content.h"
#include "widgets/viewspec/view_request.h"

namespace shardscope {

class ViewPanel;

/// The one definition of a view. Its panel, `export`, the report and the tests all come from this.
struct ViewSpec {
    enum class Place { Tab, Left, Right, Bottom };

    std::string id;  ///< What `export --view` takes.
    /// The title of its tab or dock. Views with the same one share it, and a drop-down list shows their `title`s.
    std::string panel;
    std::string title;
    Place place = Place::Tab;
    /// All that `make` asks for, with those of the selection that it heeds or marks. `export` warns of any other.
    std::vector<Option> options;
    /// Runs off the window's thread, and may read files through the request's source.
    ViewContent (*make)(ViewRequest& request) = nullptr;
    /// Whether a run has anything for it, without reading files. Null means that every run has.
    bool (*isOffered)(const RunContext& context) = nullptr;
    /// For a panel with more than its options' controls. Null gives a plain ViewPanel.
    ViewPanel* (*makePanel)(Session& session, const std::vector<const ViewSpec*>& views) = nullptr;
    /// False for a view of other data than the capture's arrays, which says itself what is an estimate.
    bool isAboutArrays = true;
};

/// The view's content, labelled as a prediction where the capture is one.
ViewContent makeView(const ViewSpec& view, ViewRequest& request);

/// How a figure is looked at where nobody has zoomed it by hand.
ViewState viewStateOf(const ViewContent& content, const Selection& selection);

/// An `isOffered` for views that are about arrays.
bool hasArrays(const RunContext& context);

/// An `isOffered` for views that are about what devices hold.
bool hasPlacedArrays(const RunContext& context);

}  // namespace shardscope
