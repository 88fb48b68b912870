#include "model/io/run/run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "model/core/files.h"
#include "model/core/limits.h"
#include "model/core/wording.h"
#include "model/io/input/numbered_names.h"
#include "model/io/run/launches.h"
#include "model/io/run/steps.h"

namespace shardscope {
namespace {

/// Puts both lists in the order that `key` gives the first, equal ones staying as they were.
template <typename Item, typename Companion, typename Key>
void sortTogether(std::vector<Item>& items, std::vector<Companion>& companions, const Key& key) {
    std::vector<size_t> order(items.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t n) { return key(items[n]); });
    const auto arrange = [&](auto& list) {
        auto unsorted = std::exchange(list, {});
        for (const size_t n : order) list.push_back(std::move(unsorted[n]));
    };
    arrange(items);
    arrange(companions);
}

bool isPrediction(const FileIndex& index) {
    const auto isPredicted = [](const CaptureEntry& entry) { return entry.info.isPrediction(); };
    return !index.captures.empty() && std::ranges::all_of(index.captures, isPredicted);
}

/// A dry run records predictions too, but unlike `plan` it has a launch.
bool isRecordedPart(const RunFile& file) {
    return file.index && !file.index->standsAlone && !file.index->joinsOthers &&
           (!isPrediction(*file.index) || file.index->launch >= 0);
}

std::string_view folderOf(const RunFile& file) {
    return std::string_view(file.listed.path).substr(0, file.listed.path.rfind('/') + 1);
}

/// Files of one family share their devices, and are merged if they are parts.
std::pair<std::string_view, bool> familyOf(const FileIndex& index) {
    return {index.format, index.standsAlone};
}

std::string_view whatElseItIs(const RunFile& file) {
    if (!file.index->standsAlone) return "a prediction";
    return isNamedLikeHdf5(file.listed.path) ? "not a snapshot" : "no part of what the other files hold";
}

/// The process that wrote a file; -1 if that is unknown, or it holds the data of several.
int64_t processOf(const FileIndex& index) {
    return index.processes.size() == 1 ? index.processes.front() : -1;
}

/// Gives a log or an event its file's launch and process, unless it has its own.
template <typename Item>
Item fromFile(Item item, const FileIndex& index) {
    if (item.launch < 0) item.launch = index.launch;
    if (item.process < 0) item.process = processOf(index);
    return item;
}

class RunMerger {
public:
    RunMerger(const std::vector<std::string>& paths, std::vector<RunFile> files) : run_{std::move(files)} {
        runInfo_.paths = paths;
    }

    Run merge() && {
        chooseMembers();
        requireOneRun();
        separateGuests();
        mergeHeadings();
        mergeTableSets();
        mergeCaptures();
        mergeLogs();
        mergeEvents();
        run_.stepSources = chooseStepSources(run_.files, members_);
        return std::move(run_);
    }

private:
    const FileIndex& indexOf(size_t file) const { return *run_.files[file].index; }
    const std::string& pathOf(size_t file) const { return run_.files[file].listed.path; }

    void noteUnread(const std::string& problem) {
        runInfo_.warnings.push_back(problem);
        runInfo_.unread.push_back(problem);
    }

    void chooseMembers() {
        std::unordered_set<std::string_view> recordedFolders;
        for (const RunFile& file : run_.files) {
            if (isRecordedPart(file)) recordedFolders.insert(folderOf(file));
        }
        for (size_t n = 0; n < run_.files.size(); ++n) {
            const RunFile& file = run_.files[n];
            runInfo_.files.push_back(file.listed.path);
            if (!file.problem.empty()) noteUnread(file.problem);
            if (!file.index) continue;
            std::ranges::copy(file.index->dataFiles, std::back_inserter(runInfo_.files));
            if (file.listed.fromFolder && !file.index->joinsOthers && !isRecordedPart(file) &&
                recordedFolders.contains(folderOf(file))) {
                runInfo_.warnings.push_back(
                    fmt::format("{}: it is {}, so it is left out", file.listed.path, whatElseItIs(file)));
                continue;
            }
            members_.push_back(n);
            std::ranges::copy(file.index->warnings, std::back_inserter(runInfo_.warnings));
            for (const std::string& problem : file.index->unread) noteUnread(problem);
        }
        if (run_.files.empty()) fail("there is nothing to open");
        if (members_.empty()) throw Error(run_.files.front().problem);
        std::stable_partition(members_.begin(), members_.end(),
                              [&](size_t file) { return !indexOf(file).joinsOthers; });
        // The first file gives the run its format. A recording has the most to say of the devices.
        const auto recorded = std::ranges::find_if(members_, [&](size_t file) {
            const FileIndex& index = indexOf(file);
            return !index.joinsOthers && (!index.run.empty() || !index.logs.empty() || index.launch >= 0);
        });
        if (recorded != members_.end()) std::rotate(members_.begin(), recorded, recorded + 1);
    }

    std::pair<std::string_view, bool> mainFamily() const { return familyOf(indexOf(members_.front())); }
    bool isGuest(size_t file) const { return run_.guests.contains(file); }

    /// Device 0 of a checkpoint is not device 0 of a recording, so each family has its own.
    void separateGuests() {
        std::map<std::pair<std::string_view, bool>, std::vector<size_t>> families;
        for (const size_t file : members_) {
            if (!indexOf(file).joinsOthers && familyOf(indexOf(file)) != mainFamily())
                families[familyOf(indexOf(file))].push_back(file);
        }
        for (const auto& [family, files] : families) {
            std::vector<const FileIndex*> indices;
            indices.reserve(files.size());
            for (const size_t file : files) indices.push_back(&indexOf(file));
            RunInfo own;
            mergeLaunches(indices, own);
            const auto guest = std::make_shared<const Launch>(Launch{-1, own.devices, own.processCount, own.processes});
            for (const size_t file : files) run_.guests[file] = guest;
        }
    }

    void requireOneRun() const {
        constexpr size_t mostNamed = 4;

        std::unordered_map<std::string_view, size_t> runs;
        std::vector<std::string> named;
        for (const size_t file : members_) {
            const FileIndex& index = indexOf(file);
            if (index.joinsOthers || (index.run.empty() && familyOf(index) != mainFamily())) continue;
            if (!runs.emplace(index.run, file).second || named.size() == mostNamed) continue;
            named.push_back(index.run.empty() ? fmt::format("one without a name in {}", pathOf(file))
                                              : fmt::format("'{}' in {}", index.run, pathOf(file)));
        }
        if (runs.size() <= 1) return;
        fail("the files belong to {} different runs, so open one at a time, or compare two with `diff`: {}{}",
             runs.size(), fmt::join(named, ", "), runs.size() > named.size() ? " …" : "");
    }

    void mergeHeadings() {
        std::vector<const FileIndex*> indices;
        for (const size_t file : members_) {
            if (isGuest(file)) continue;
            const FileIndex& index = *indices.emplace_back(&indexOf(file));
            if (runInfo_.title.empty()) runInfo_.title = index.title;
            if (runInfo_.producer.empty()) runInfo_.producer = index.producer;
        }
        runInfo_.run = indices.front()->run;
        if (runInfo_.title.empty()) runInfo_.title = ownName(runInfo_.paths.front());
        mergeLaunches(indices, runInfo_);
        for (const Launch& launch : runInfo_.launches) {
            if (!launch.lacksProcesses()) continue;
            const std::vector<int64_t>& found = launch.processes;
            const bool isNumbered = runInfo_.launches.size() > 1 && launch.number >= 0;
            runInfo_.warnings.push_back(
                fmt::format("{}: processes are missing{}, with files from only {} of {}{}", runInfo_.paths.front(),
                            isNumbered ? fmt::format(" in launch {}", launch.number) : "", found.size(),
                            launch.processCount, found.empty() ? "" : fmt::format(" ({})", idsText(found))));
        }
    }

    void addCapturePart(size_t file, size_t entry) {
        const FileIndex& index = indexOf(file);
        CaptureInfo info = index.captures[entry].info;
        if (info.launch < 0) info.launch = index.launch;
        if (const auto twin = captureOfName_.find(info.name); twin != captureOfName_.end()) {
            const FileIndex& other = indexOf(run_.captureParts[twin->second].front().file);
            const int64_t otherLaunch = runInfo_.captures[twin->second].launch;
            if (index.standsAlone || familyOf(index) != familyOf(other)) {
                info.name += " in " + pathOf(file);
            } else if (info.launch >= 0 && otherLaunch >= 0 && info.launch != otherLaunch) {
                info.name += fmt::format(" (restart {})", info.launch);
            }
        }
        const auto [place, isNew] = captureOfName_.try_emplace(info.name, runInfo_.captures.size());
        if (isNew) {
            runInfo_.captures.push_back(info);
            run_.captureParts.emplace_back();
        }
        CaptureInfo& known = runInfo_.captures[place->second];
        if (!known.step) known.step = info.step;
        if (!known.time) known.time = info.time;
        if (known.launch < 0) known.launch = info.launch;
        run_.captureParts[place->second].push_back({file, entry});
    }

    void addCapturesOfTableSets() {
        for (size_t set = 0; set < runInfo_.tableSets.size(); ++set) {
            const std::string wanted = runInfo_.tableSets[set].attributes.text("capture");
            if (wanted.empty()) continue;
            std::string name = wanted;
            for (int n = 2; !captureOfName_.try_emplace(name).second; ++n) name = fmt::format("{} ({})", wanted, n);
            runInfo_.captures.push_back({.name = name, .tableSet = set});
            run_.captureParts.emplace_back();
        }
    }

    void mergeCaptures() {
        // Where two launches use one name, the earlier keeps it.
        std::vector<size_t> files = members_;
        std::ranges::stable_sort(
            files, {}, [&](size_t n) { return std::tuple(indexOf(n).joinsOthers, isGuest(n), indexOf(n).launch); });
        for (const size_t file : files) {
            for (size_t entry = 0; entry < indexOf(file).captures.size(); ++entry) addCapturePart(file, entry);
        }
        addCapturesOfTableSets();
        limits::require(std::ssize(runInfo_.captures), limits::captures, "captures");
        sortTogether(runInfo_.captures, run_.captureParts, [&](const CaptureInfo& one) {
            const std::vector<CapturePart>& parts = run_.captureParts[&one - runInfo_.captures.data()];
            const bool hasArrays = !parts.empty() && !indexOf(parts.front().file).joinsOthers;
            return std::tuple(!parts.empty(), hasArrays, hasArrays && !isGuest(parts.front().file), one.step, one.time);
        });
    }

    void mergeLogs() {
        for (const size_t file : members_) {
            for (const MemoryLog& log : indexOf(file).logs) runInfo_.logs.push_back(fromFile(log, indexOf(file)));
            run_.logFiles.resize(runInfo_.logs.size(), file);
        }
        sortTogether(runInfo_.logs, run_.logFiles, [](const MemoryLog& log) { return log.firstTime; });
    }

    void mergeEvents() {
        std::vector<Event>& events = runInfo_.events;
        for (const size_t file : members_) {
            for (const Event& event : indexOf(file).events) {
                if (event.kind != Event::Kind::Step) events.push_back(fromFile(event, indexOf(file)));
            }
        }
        if (!std::ranges::is_sorted(events, {}, &Event::time)) std::ranges::stable_sort(events, {}, &Event::time);
        events.erase(std::unique(events.begin(), events.end()), events.end());
    }

    void mergeTableSets() {
        struct Origin {
            int64_t launch;
            int64_t process;
        };
        std::map<std::tuple<std::string, std::optional<DeviceId>, std::string>, Origin> taken;
        for (const size_t file : members_) {
            const FileIndex& index = indexOf(file);
            for (TableSetInfo info : index.tableSets) {
                if (info.launch < 0) info.launch = index.launch;
                const std::string wanted = info.name;
                bool isRepeat = false;
                for (int attempt = 1; !isRepeat; ++attempt) {
                    const Origin own{info.launch, processOf(index)};
                    const auto [first, isNew] = taken.try_emplace({info.kind, info.device, info.name}, own);
                    if (isNew) break;
                    // Every process of a job may record the same program.
                    const Origin& other = first->second;
                    isRepeat = !index.standsAlone && own.launch == other.launch && own.process >= 0 &&
                               other.process >= 0 && own.process != other.process;
                    info.name = otherName(wanted, attempt, own.launch != other.launch ? own.launch : -1, file);
                }
                if (!isRepeat) runInfo_.tableSets.push_back(std::move(info));
            }
        }
    }

    /// A name for a table set whose own is taken. It is the same for all the processes of a later launch.
    std::string otherName(const std::string& wanted, int attempt, int64_t launch, size_t file) const {
        if (attempt > 2) return fmt::format("{} in {} ({})", wanted, pathOf(file), attempt - 1);
        if (attempt == 1 && launch >= 0) return fmt::format("{} (restart {})", wanted, launch);
        return fmt::format("{} in {}", wanted, pathOf(file));
    }

    Run run_;
    RunInfo& runInfo_ = run_.runInfo;
    std::vector<size_t> members_;  ///< The files that are part of the run, those with arrays first.
    std::unordered_map<std::string, size_t> captureOfName_;
};

}  // namespace

Run mergeRun(const std::vector<std::string>& paths, std::vector<RunFile> files) {
    return RunMerger(paths, std::move(files)).merge();
}

}  // namespace shardscope
