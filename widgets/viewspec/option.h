#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/viewmodel/facets.h"

namespace shardscope {

/// Something that the user can set about a view: a flag of `export`, and a control in the window.
struct Option {
    enum class Kind { Text, Switch, Repeated };

    std::string flag;  ///< `--color`. Views that share a flag must agree on its kind.
    std::string name;  ///< What the window calls its control.
    std::string help;  ///< For `export --help`, which puts the view's id in front.
    Kind kind = Kind::Text;
};

// How `export` says what the window would have selected. A view lists those that it heeds.
inline const Option arrayOption{"--array", {}, "the array's path; by default the largest that is split"};
inline const Option deviceOption{"--device", {}, "the device's id, to mark or to explain; by default the fullest"};
inline const Option timeOption{
    "--time", {}, "a moment, in seconds from the first memory sample; it picks the nearest capture"};
inline const Option fromOption{"--from", {}, "zoom to start at so many seconds"};
inline const Option toOption{"--to", {}, "zoom to end at so many seconds"};
inline const Option againstOption{
    "--against", {}, "another run to compare with, or exported functions", Option::Kind::Repeated};

/// One entry of a drop-down list.
struct Alternative {
    std::string value;  ///< What the flag takes for it.
    std::string label;  ///< What the window shows; the value if this is empty.
};

/// An option as it stands for the data in view, for the window to show.
struct Control {
    struct List {
        std::vector<Alternative> alternatives;
        size_t chosen = 0;
    };
    struct Toggle {
        bool isOn = false;
    };
    /// A spin box for each index. The option's value is all of them, with commas between.
    struct Indices {
        struct Index {
            std::string prefix;  ///< Empty for one that gets no box.
            int64_t value = 0;
            int64_t last = 0;
        };
        std::vector<Index> indices;
        std::string noneText;  ///< If set, the boxes go down to -1, which reads so.
    };
    struct Axes {
        std::vector<std::string> names;
        AxisChoice shown;
    };
    struct Text {
        std::string value;
    };
    /// A double click on a Hit's branch sets the option, and a button goes back to `parent`.
    struct Branch {
        std::optional<std::string> parent;  ///< Nothing at the top.
    };

    Option option;
    std::variant<List, Toggle, Indices, Axes, Text, Branch> form;
};

/// Whole numbers with commas, blanks or an `x` between them, and perhaps brackets around. The Error names `flag`.
std::vector<int64_t> parseNumbers(const std::string& text, std::string_view flag);

}  // namespace shardscope
