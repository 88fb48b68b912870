#pragma once

#include <variant>

#include "model/data/file_index.h"
#include "model/data/value_tally.h"

/// Everything that can be asked of a file. A call and its result are plain values, so they can cross to another
/// process.
namespace shardscope {

struct ReadOptions {
    /// A log with at most this many numbers comes with its samples, which saves opening the file again.
    int64_t inlineSamples = 0;
    /// A format that must parse a file to list it may hand over table sets of this many cells in all.
    int64_t inlineCells = 0;
    /// The FileIndex::bookmark of an earlier listing of the same file.
    std::optional<Bookmark> resumeAt;
    bool isAlone = false;  ///< The user named this file and no other.
};

/// Lists what a file or folder holds. Without a format in `at`, the format is recognised.
struct ListFile {
    using Result = FileIndex;
    Location at;
    ReadOptions options;
};

struct ReadCapture {
    using Result = Capture;
    Location at;
    Bindings bindings;
    /// If not empty, `at` is a table set of this kind and with these attributes, from which the capture is decoded.
    std::string setKind;
    Attributes setAttributes;
};

/// Reduces some rows of a log that did not come with its samples.
struct ScanLog {
    using Result = LogScan;
    Location at;
    ScanQuery query;
    Range rows{0, INT64_MAX};
};

/// Reads some rows of a log as they are stored, those that fail their checksum too.
struct ReadSamples {
    using Result = SampleBlock;
    Location at;
    Range rows;
};

/// Reads the marks among some rows of a StepLog that lie from `from` to `to`, and the last one before.
struct ReadSteps {
    using Result = std::vector<StepMark>;
    Location at;
    Range rows;
    double from = 0;
    double to = 0;
};

/// Names the buffers in a ValueStore that has one for each device.
struct ListBuffers {
    using Result = std::vector<std::string>;
    Location at;
};

/// Reads a region of a buffer, given in the array's coordinates.
struct ReadBlock {
    using Result = RawBlock;
    Buffer buffer;
    Dtype dtype;
    Box region;
};

/// Passes over all the values of some buffers of one array, which lie in one file. There is at least one.
struct TallyValues {
    using Result = std::vector<ValueTally>;
    std::vector<Buffer> buffers;
    Dtype dtype;
    bool withChecksums = false;
};

struct ReadLookupInputs {
    using Result = LookupInputs;
    Location at;
};

/// Reads the serialized form of an exported function.
struct ReadFunctionBytes {
    using Result = std::string;
    Location at;
};

struct ReadTableSet {
    using Result = TableSet;
    Location at;
    std::string kind;
    Attributes attributes;  ///< Those that were listed for the set.
    Decoding decoding = Decoding::Decoded;
};

template <typename... Calls>
struct CallList {
    using Call = std::variant<Calls...>;
    using Result = std::variant<typename Calls::Result...>;
};
using AllCalls = CallList<ListFile, ReadCapture, ScanLog, ReadSamples, ReadSteps, ListBuffers, ReadBlock, TallyValues,
                          ReadLookupInputs, ReadFunctionBytes, ReadTableSet>;
using Call = AllCalls::Call;
using CallResult = AllCalls::Result;

/// What a call reads.
const Location& locationOf(const Call& call);

}  // namespace shardscope
