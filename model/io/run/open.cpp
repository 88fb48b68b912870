#include "model/io/run/open.h"

#include "model/core/parallel.h"
#include "model/core/sorted.h"
#include "model/io/run/buffers.h"
#include "model/io/run/capture_cache.h"
#include "model/io/run/capture_merger.h"
#include "model/io/run/left_out.h"
#include "model/io/run/run.h"
#include "model/io/run/steps.h"
#include "model/io/run/timeline_reading.h"

namespace shardscope {
namespace {

/// A file that was assumed to hold a part of one capture holds something else.
struct WrongAssumption : std::exception {};

/// Keeps the pointers of device tables that have not changed, so that cached captures stay in use.
void reuseDevices(RunInfo& runInfo, const RunInfo& earlier) {
    const auto reuse = [](DeviceTablePtr& devices, const DeviceTablePtr& was) {
        if (devices->rows() == was->rows()) devices = was;
    };
    reuse(runInfo.devices, earlier.devices);
    for (Launch& launch : runInfo.launches) {
        if (const Launch* was = earlier.launch(launch.number)) reuse(launch.devices, was->devices);
    }
}

bool hasOnlyGrown(const RunFile& file, const FileStamp& now) {
    const bool isLog = file.index->bookmark && file.index->captures.empty() && file.index->tableSets.empty();
    return isLog && now.volume == file.listed.volume && now.inode == file.listed.inode && now.size >= file.listed.size;
}

class FileSource : public TallyingSource {
public:
    FileSource(Run run, ReaderPtr reader, std::shared_ptr<CaptureCache> cache)
        : run_(std::move(run)), reader_(std::move(reader)), cache_(std::move(cache)) {}

    const RunInfo& runInfo() const override { return run_.runInfo; }

    MeasuredCapturePtr measuredCapture(size_t capture, const Bindings& bindings, const Job& job) const override {
        try {
            return readCapture(capture, bindings, job);
        } catch (const WrongAssumption&) {
            return loadCapture(withEveryFileListed(job), runInfo().captures[capture].name, bindings, job);
        }
    }

    Timeline timeline(const ScanQuery& query, const Job& job) const override {
        return readTimeline(run_, query, *reader_, job);
    }
    std::vector<StepMark> steps(double from, double to, const Job& job) const override {
        std::vector<std::string> problems;
        std::vector<StepMark> marks = readStepMarks(run_, from, to, *reader_, problems, job);
        if (!problems.empty()) throw Error(problems.front());
        return marks;
    }
    std::vector<Buffer> buffers(const Array& array, const Job& job) const override {
        return listBuffers(array, *reader_, job);
    }
    RawBlock read(const Array& array, const Buffer& buffer, const Box& region, const Job& job) const override {
        return reader_->ask(ReadBlock{buffer, array.dtype, region}, job);
    }
    std::vector<ValueTally> tally(const Array& array, std::span<const Buffer> buffers, bool withChecksums,
                                  const Job& job) const override {
        std::vector<ValueTally> all;
        const auto fileOf = [](const Buffer& buffer) -> const std::string& { return buffer.location.file; };
        forEachRun(buffers, fileOf, [&](std::span<const Buffer> inFile) {
            const auto share = [&](double fraction) {
                job.report((static_cast<double>(all.size()) + fraction * static_cast<double>(inFile.size())) /
                           static_cast<double>(buffers.size()));
            };
            const TallyValues call{{inFile.begin(), inFile.end()}, array.dtype, withChecksums};
            std::ranges::copy(reader_->ask(call, {job.stop, share}), std::back_inserter(all));
        });
        return all;
    }
    LookupInputs lookupInputs(const Lookup& lookup, const Job& job) const override {
        return reader_->ask(ReadLookupInputs{lookup.inputs}, job);
    }
    std::string functionBytes(const Location& serialized, const Job& job) const override {
        return reader_->ask(ReadFunctionBytes{serialized}, job);
    }
    TableSet tableSet(const TableSetInfo& info, const Job& job) const override {
        if (!info.tables) return reader_->ask(ReadTableSet{info.location, info.kind, info.attributes}, job);
        TableSet set = *info.tables;
        set.attributes.values.insert(info.attributes.values.begin(), info.attributes.values.end());
        return set;
    }

    const ReaderPtr& reader() const { return reader_; }

    SourcePtr refreshed(const Job& job) const {
        const std::vector<ListedFile> listed = listFiles(runInfo().paths);
        if (std::ranges::equal(listed, run_.files, {}, {}, &RunFile::listed)) return nullptr;
        return reread(listed, Listing::MayAssume, job);
    }

    const Source& withEveryFileListed(const Job& job) const {
        if (std::ranges::none_of(run_.files, &RunFile::isAssumed)) return *this;
        const std::scoped_lock lock(mutex_);
        if (!fullyListed_) {
            std::vector<ListedFile> listed;
            listed.reserve(run_.files.size());
            for (const RunFile& file : run_.files) listed.push_back(file.listed);
            fullyListed_ = reread(listed, Listing::EveryFile, job);
        }
        return *fullyListed_;
    }

    void requireUnchanged() const {
        for (const RunFile& file : run_.files) {
            // A folder's stamp changes with whatever is put into it, the output included.
            if (!file.index || isFolder(file.listed.path)) continue;
            const FileStamp now = stampOf(file.listed.path);
            if (now == static_cast<const FileStamp&>(file.listed) || hasOnlyGrown(file, now)) continue;
            fail("{}: it changed while it was being read", file.listed.path);
        }
    }

private:
    SourcePtr reread(const std::vector<ListedFile>& listed, Listing listing, const Job& job) const {
        Run run = mergeRun(runInfo().paths, readFiles(listed, run_.files, listing, *reader_, job));
        noteFilesLeftOut(run);
        reuseDevices(run.runInfo, runInfo());
        return std::make_shared<const FileSource>(std::move(run), reader_, cache_);
    }

    MeasuredCapturePtr readCapture(size_t capture, const Bindings& bindings, const Job& job) const {
        const std::vector<CapturePart>& parts = run_.captureParts.at(capture);
        const CaptureInfo& info = runInfo().captures[capture];
        const auto guest = parts.empty() ? run_.guests.end() : run_.guests.find(parts.front().file);
        const Launch* launch = guest != run_.guests.end() ? guest->second.get() : runInfo().launch(info.launch);
        CaptureCache::Key key{info.name, bindings, {}, launch ? launch->devices : runInfo().devices};
        for (const CapturePart& part : parts) key.files.push_back(run_.files[part.file].listed);
        const TableSetInfo* set = info.tableSet ? &runInfo().tableSets[*info.tableSet] : nullptr;
        if (set) key.files.push_back({stampOf(set->location.file)});
        if (MeasuredCapturePtr cached = cache_->find(key)) return cached;
        Capture read = set ? reader_->ask(ReadCapture{set->location, bindings, set->kind, set->attributes}, job)
                       : parts.size() == 1 ? readPart(parts.front(), bindings, job)
                                           : readInParts(parts, bindings, job);
        read.info = info;
        read.processCount = launch ? launch->processCount : -1;
        sortUnique(read.processes);
        std::ranges::copy(read.unread, std::back_inserter(read.warnings));
        job.checkCancelled();
        auto measured = within(key.files.front().path,
                               [&] { return std::make_shared<const MeasuredCapture>(std::move(read), key.devices); });
        cache_->add(std::move(key), measured);
        return measured;
    }

    Capture readPart(const CapturePart& part, const Bindings& bindings, const Job& job) const {
        const RunFile& file = run_.files[part.file];
        const CaptureEntry& entry = file.index->captures[part.entry];
        Capture capture = reader_->ask(ReadCapture{entry.location, bindings}, job);
        if (capture.info.name != entry.info.name) {
            if (file.isAssumed) throw WrongAssumption();
            const bool isAsListed = stampOf(file.listed.path) == static_cast<const FileStamp&>(file.listed);
            if (!isAsListed && !capture.info.name.empty())
                fail("{}: it has changed since it was opened", file.listed.path);
        }
        if (capture.processes.empty()) capture.processes = file.index->processes;
        return capture;
    }

    /// Reads a few parts at a time, since all of them together may not fit in memory.
    Capture readInParts(const std::vector<CapturePart>& parts, const Bindings& bindings, const Job& job) const {
        constexpr size_t mostArraysAtOnce = 65'536;
        constexpr size_t mostPartsAtOnce = 64;
        CaptureMerger merger;
        std::vector<std::string> problems(parts.size());
        size_t largest = mostArraysAtOnce;
        for (size_t first = 0; first < parts.size();) {
            job.report(static_cast<double>(first) / static_cast<double>(parts.size()));
            const size_t affordable = std::min(mostArraysAtOnce / largest, mostPartsAtOnce);
            std::vector<Capture> batch(std::min(std::max(affordable, reader_->concurrency()), parts.size() - first));
            forEachAtOnce(batch.size(), reader_->concurrency(), job.silent(), [&](size_t n, const Job& step) {
                const CapturePart& part = parts[first + n];
                problems[first + n] =
                    run_.files[part.file].problemOf([&] { batch[n] = readPart(part, bindings, step); });
            });
            if (first == 0) largest = 1;
            for (Capture& read : batch) {
                largest = std::max(largest, read.arrays.size());
                const CapturePart& part = parts[first++];
                merger.add(std::move(read), run_.files[part.file].index->captures[part.entry].location.file);
            }
        }
        if (std::erase(problems, "") == 0) throw Error(problems.front());
        Capture capture = std::move(merger).finish();
        std::ranges::move(problems, std::back_inserter(capture.unread));
        return capture;
    }

    Run run_;
    ReaderPtr reader_;
    std::shared_ptr<CaptureCache> cache_;
    mutable std::mutex mutex_;
    mutable SourcePtr fullyListed_;
};

}  // namespace

SourcePtr openSource(const std::vector<std::string>& paths, ReaderPtr reader, const Job& job) {
    Run run = mergeRun(paths, readFiles(listFiles(paths), {}, Listing::MayAssume, *reader, job));
    noteFilesLeftOut(run);
    return std::make_shared<const FileSource>(std::move(run), std::move(reader), std::make_shared<CaptureCache>());
}

ReaderPtr readerOf(const Source& source) {
    const auto* files = dynamic_cast<const FileSource*>(&source);
    return files ? files->reader() : directReader();
}

const Source& withEveryFileListed(const Source& source, const Job& job) {
    const auto* files = dynamic_cast<const FileSource*>(&source);
    return files ? files->withEveryFileListed(job) : source;
}

void requireUnchanged(const Source& source) {
    if (const auto* files = dynamic_cast<const FileSource*>(&source)) files->requireUnchanged();
}

SourcePtr refreshSource(const Source& source, const Job& job) {
    const auto* files = dynamic_cast<const FileSource*>(&source);
    return files ? files->refreshed(job) : nullptr;
}

}  // namespace shardscope
