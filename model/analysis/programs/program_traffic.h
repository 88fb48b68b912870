#pragma once

#include <map>

#include "model/analysis/programs/program_mesh.h"
#include "model/core/records.h"

namespace shardscope {

/// What each device sends in one call of a program, summed over some of its collectives.
struct TrafficTotal {
    std::string label;  ///< The groups' GroupSpread::label().
    int64_t collectives = 0;
    int64_t sentBytes = 0;
    int64_t withinHostBytes = 0;   ///< The part of `sentBytes` in groups that stay on one host.
    int64_t acrossHostsBytes = 0;  ///< The part in groups that span hosts. Both parts are -1 where hosts are unknown.
    int64_t uncounted = 0;         ///< Collectives whose runs or groups are unknown, and which the sums leave out.

    /// Whether the sums leave out every collective, which makes them unknown rather than zero.
    bool isUnknown() const { return uncounted > 0 && uncounted == collectives; }
};

/// A collective, or the first of several that differ only in their instructions, with the runs of all of them.
struct ListedCollective : Collective {
    std::vector<const Collective*> members;  ///< The program's collectives that it stands for.
};

/// Whether like collectives, such as those of a model's unrolled layers, are listed as one.
enum class CollectiveListing { Each, Folded };

/// A program's collectives, placed on its mesh.
class ProgramTraffic {
public:
    ProgramTraffic(ProgramPtr program, ProgramMesh mesh);

    const Program& program() const { return *program_; }
    const ProgramMesh& mesh() const { return mesh_; }
    const GroupSpread& spread(const Collective& collective) const;
    /// What each device sends in one run, as a ring does it; -1 where the groups are unknown.
    int64_t sentBytesPerRun(const Collective& collective) const;
    /// What each device sends in all the runs of one call; -1 is unknown.
    int64_t sentBytes(const Collective& collective) const;
    /// Its groups, or a permute's pairs, as device ids.
    std::vector<std::vector<DeviceId>> deviceGroups(const Collective& collective) const;
    /// Its groups as device ids, with a permute's pairs joined into the rings and chains that they form.
    std::vector<std::vector<DeviceId>> connectedDevices(const Collective& collective) const;

    /// Those that send most come first. Unknown runs are ranked as one run.
    std::vector<ListedCollective> ranked(CollectiveListing listing) const;
    /// One for each set of mesh axes, the largest first.
    std::vector<TrafficTotal> totalsByAxis() const;
    TrafficTotal total() const;
    /// Sentences on what the figures assume or leave out.
    std::vector<std::string> notes() const;

private:
    void addTo(TrafficTotal& total, const Collective& collective) const;

    ProgramPtr program_;
    ProgramMesh mesh_;
    std::map<std::pair<int32_t, bool>, GroupSpread> spreads_;  ///< By the groups' row, and whether they are pairs.
};

/// `traffic` must outlive the records.
Records collectiveRecords(const ProgramTraffic& traffic, std::vector<ListedCollective> listed);
Records trafficTotalRecords(std::vector<TrafficTotal> totals);
/// `jit_step: 12 collectives on data=2, model=4; each device sends 1.5 GiB in a call`
std::string trafficHeadline(const ProgramTraffic& traffic);

}  // namespace shardscope
