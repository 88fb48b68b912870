#pragma once

#include "app/cli/console.h"
#include "model/data/measured_capture.h"
#include "model/data/source.h"

/// What `inspect`, `layout` and `plan` all print.
namespace shardscope::cli {

struct Listing {
    std::optional<ArrayRow> onlyArray;
    bool shards = false;
    bool all = false;  ///< Like rows are not folded, even on a terminal.
};

/// Adds `captures`, which are all their names, `capture`, the one that is shown, and `prediction` if it is one.
void addCapturesJson(Json& json, const RunInfo& runInfo, const MeasuredCapture& shown);
/// `capture 'step 40'`, or `the prediction 'step 40 (plan)'`.
std::string captureText(const CaptureInfo& capture);

/// An object with `devices` and `arrays`.
Json listingJson(const MeasuredCapture& measured, const Listing& listing);
void printListing(const MeasuredCapture& measured, const Listing& listing);

}  // namespace shardscope::cli
