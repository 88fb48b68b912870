#include "model/allocations/trace.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "model/core/error.h"
#include "model/core/text.h"

namespace shardscope {
namespace {

std::vector<std::string_view> partsOf(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    while (!text.empty()) {
        const size_t end = std::min(text.find(separator), text.size());
        if (end > 0) parts.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return parts;
}

std::vector<int64_t> integersOr(ColumnTable& table, std::string_view column, size_t rows, int64_t absent) {
    return table.has(column) ? table.takeIntegers(column) : std::vector<int64_t>(rows, absent);
}

std::vector<std::string> textsOrEmpty(ColumnTable& table, std::string_view column, size_t rows) {
    return table.has(column) ? table.takeTexts(column) : std::vector<std::string>(rows);
}

/// Turns stored tables into a trace. Stored rows that are equal become one, so references are renumbered.
class TraceReader {
public:
    AllocationTrace read(TableSet& set) {
        const auto each = [&](std::string_view name, const auto& take) {
            ColumnTable* table = set.find(name);
            if (table && table->rows() > 0) within(name, [&] { take(*table, table->rows()); });
        };
        each("frames", std::bind_front(&TraceReader::readFrames, this));
        each("origins", std::bind_front(&TraceReader::readOrigins, this));
        each("entries", std::bind_front(&TraceReader::readEntries, this));
        each("older", [&](ColumnTable& table, size_t rows) { trace_.older = blocksOf(table, rows); });
        each("blocks", [&](ColumnTable& table, size_t rows) { trace_.blocks = blocksOf(table, rows); });
        each("segments", std::bind_front(&TraceReader::readSegments, this));
        each("annotations", std::bind_front(&TraceReader::readAnnotations, this));
        trace_.origins = origins_.take();
        return std::move(trace_);
    }

private:
    void readFrames(ColumnTable& table, size_t rows) {
        std::vector<std::string> files = table.takeTexts("file");
        const std::vector<int64_t> lines = table.takeIntegers("line");
        std::vector<std::string> functions = textsOrEmpty(table, "function", rows);
        for (size_t row = 0; row < rows; ++row) {
            frameRows_.push_back(
                origins_.add(StackFrame{std::move(files[row]), lines[row], std::move(functions[row])}));
        }
    }

    std::vector<int32_t> stackOf(std::string_view text) const {
        std::vector<int32_t> stack;
        for (const std::string_view part : partsOf(text, ',')) {
            const int64_t row = parseInteger(part).value_or(-1);
            if (row < 0 || row >= std::ssize(frameRows_)) fail("there is no frame '{}'", shortened(part, 20));
            stack.push_back(frameRows_[static_cast<size_t>(row)]);
        }
        return stack;
    }

    void readOrigins(ColumnTable& table, size_t rows) {
        const auto column = [&](std::string_view name) { return textsOrEmpty(table, name, rows); };
        const std::vector<std::string> stacks = column("stack"), modules = column("module"), arrays = column("array"),
                                       operations = column("operation"), types = column("type"),
                                       categories = column("category"), phases = column("phase");
        for (size_t row = 0; row < rows; ++row) {
            originRows_.push_back(origins_.add(Origin{.stack = stackOf(stacks[row]),
                                                      .module = modules[row],
                                                      .operation = operations[row],
                                                      .array = arrays[row],
                                                      .type = types[row],
                                                      .category = categoryNamed(categories[row]),
                                                      .phase = phaseNamed(phases[row])}));
        }
    }

    std::vector<int64_t> originColumn(ColumnTable& table, size_t rows) const {
        std::vector<int64_t> column = integersOr(table, "origin", rows, -1);
        for (int64_t& row : column) {
            if (row >= std::ssize(originRows_)) fail("there is no origin {}", row);
            row = row < 0 ? 0 : originRows_[static_cast<size_t>(row)];
        }
        return column;
    }

    void readEntries(ColumnTable& table, size_t rows) {
        AllocationTrace::Entries& entries = trace_.entries;
        for (const int64_t action : table.takeIntegers("action")) {
            constexpr auto other = static_cast<int64_t>(TraceAction::Other);
            entries.action.push_back(static_cast<uint8_t>(action >= 0 && action < other ? action : other));
        }
        entries.address = table.takeIntegers("address");
        entries.size = table.takeIntegers("size");
        entries.origin = originColumn(table, rows);
        entries.stream = integersOr(table, "stream", rows, 0);
        if (table.has("time")) entries.time = table.takeReals("time");
    }

    std::vector<AllocationTrace::Block> blocksOf(ColumnTable& table, size_t rows) const {
        const std::vector<int64_t> addresses = table.takeIntegers("address"), sizes = table.takeIntegers("size"),
                                   blockSizes = integersOr(table, "block_size", rows, -1),
                                   origins = originColumn(table, rows), pending = integersOr(table, "pending", rows, 0);
        std::vector<AllocationTrace::Block> blocks(rows);
        for (size_t row = 0; row < rows; ++row) {
            blocks[row] = {static_cast<uint64_t>(addresses[row]), sizes[row], blockSizes[row],
                           static_cast<int32_t>(origins[row]), pending[row] > 0};
        }
        return blocks;
    }

    void readSegments(ColumnTable& table, size_t rows) {
        const std::vector<int64_t> addresses = table.takeIntegers("address"), sizes = table.takeIntegers("size"),
                                   streams = integersOr(table, "stream", rows, 0),
                                   expandable = integersOr(table, "expandable", rows, 0);
        for (size_t row = 0; row < rows; ++row) {
            trace_.segments.push_back(
                {static_cast<uint64_t>(addresses[row]), sizes[row], {}, streams[row], expandable[row] > 0});
        }
    }

    void readAnnotations(ColumnTable& table, size_t rows) {
        const std::vector<std::string> names = table.takeTexts("name");
        const std::vector<int64_t> starts = table.takeIntegers("start"), stops = table.takeIntegers("stop");
        const auto entries = static_cast<int64_t>(trace_.entries.count());
        for (size_t row = 0; row < rows; ++row) {
            const int64_t start = std::clamp<int64_t>(starts[row], 0, entries);
            trace_.annotations.push_back({names[row], {start, std::clamp(stops[row], start, entries)}});
        }
    }

    AllocationTrace trace_;
    OriginsBuilder origins_;
    std::vector<int32_t> frameRows_;
    std::vector<int32_t> originRows_;
};

template <typename Cell, typename Row, typename Get>
Column columnOf(const std::vector<Row>& rows, Get get) {
    std::vector<Cell> cells;
    cells.reserve(rows.size());
    for (const Row& row : rows) cells.push_back(static_cast<Cell>(std::invoke(get, row)));
    return cells;
}

ColumnTable blockTable(const std::vector<AllocationTrace::Block>& blocks) {
    using Block = AllocationTrace::Block;
    return {{{"address", columnOf<int64_t>(blocks, &Block::address)},
             {"size", columnOf<int64_t>(blocks, &Block::size)},
             {"block_size", columnOf<int64_t>(blocks, &Block::blockSize)},
             {"origin", columnOf<int64_t>(blocks, &Block::origin)},
             {"pending", columnOf<int64_t>(blocks, &Block::pending)}}};
}

ColumnTable originTable(const std::vector<Origin>& rows) {
    const auto stackText = [](const Origin& origin) { return fmt::to_string(fmt::join(origin.stack, ",")); };
    return {{{"stack", columnOf<std::string>(rows, stackText)},
             {"module", columnOf<std::string>(rows, &Origin::module)},
             {"operation", columnOf<std::string>(rows, &Origin::operation)},
             {"array", columnOf<std::string>(rows, &Origin::array)},
             {"type", columnOf<std::string>(rows, &Origin::type)},
             {"category", columnOf<std::string>(rows, [](const Origin& row) { return categoryName(row.category); })},
             {"phase", columnOf<std::string>(rows, [](const Origin& row) { return phaseName(row.phase); })}}};
}

ColumnTable entryTable(AllocationTrace::Entries entries) {
    ColumnTable table;
    table.columns["action"] = std::move(entries.action);
    table.columns["address"] = std::move(entries.address);
    table.columns["size"] = std::move(entries.size);
    table.columns["origin"] = std::move(entries.origin);
    table.columns["stream"] = std::move(entries.stream);
    if (!entries.time.empty()) table.columns["time"] = std::move(entries.time);
    return table;
}

}  // namespace

AllocationTrace traceOf(TableSet tables) {
    tables.checkLengths();
    AllocationTrace trace = TraceReader().read(tables);
    const Attributes& attributes = tables.attributes;
    trace.fromAllocator = attributes.text("source") == "allocator";
    trace.inexact = attributes.text("inexact");
    trace.expandable = attributes.integer("expandable").value_or(0) > 0;
    trace.maxSplitSize = attributes.integer("max_split_size").value_or(-1);
    const std::string notes = attributes.text("notes");
    for (const std::string_view note : partsOf(notes, '\n')) trace.notes.emplace_back(note);
    trace.notes.insert(trace.notes.end(), tables.warnings.begin(), tables.warnings.end());
    return trace;
}

TableSet tablesOf(AllocationTrace trace) {
    TableSet set;
    set.attributes.values = {{"source", trace.fromAllocator ? "allocator" : "storages"},
                             {"expandable", int64_t{trace.expandable}},
                             {"max_split_size", trace.maxSplitSize}};
    if (!trace.inexact.empty()) set.attributes.values["inexact"] = trace.inexact;
    if (!trace.notes.empty()) set.attributes.values["notes"] = fmt::to_string(fmt::join(trace.notes, "\n"));

    const std::vector<StackFrame>& frames = trace.origins.frames;
    set.tables["frames"] = {{{"file", columnOf<std::string>(frames, &StackFrame::file)},
                             {"line", columnOf<int64_t>(frames, &StackFrame::line)},
                             {"function", columnOf<std::string>(frames, &StackFrame::function)}}};
    set.tables["origins"] = originTable(trace.origins.rows);
    set.tables["entries"] = entryTable(std::move(trace.entries));
    set.tables["older"] = blockTable(trace.older);
    set.tables["blocks"] = blockTable(trace.blocks);
    set.tables["segments"] = {{{"address", columnOf<int64_t>(trace.segments, &Segment::address)},
                               {"size", columnOf<int64_t>(trace.segments, &Segment::bytes)},
                               {"stream", columnOf<int64_t>(trace.segments, &Segment::stream)},
                               {"expandable", columnOf<int64_t>(trace.segments, &Segment::expandable)}}};
    const std::vector<Annotation>& annotations = trace.annotations;
    set.tables["annotations"] = {
        {{"name", columnOf<std::string>(annotations, &Annotation::name)},
         {"start", columnOf<int64_t>(annotations, [](const Annotation& row) { return row.moments.start; })},
         {"stop", columnOf<int64_t>(annotations, [](const Annotation& row) { return row.moments.stop; })}}};
    std::erase_if(set.tables, [](const auto& named) { return named.second.rows() == 0; });
    return set;
}

}  // namespace shardscope
