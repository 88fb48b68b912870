#pragma once

#include "model/data/calls.h"

namespace shardscope {

/// Answers calls for files. Its Errors name the file and the member.
class Reader {
public:
    virtual ~Reader() = default;

    template <typename OneCall>
    typename OneCall::Result ask(OneCall call, const Job& job = {}) {
        return std::get<typename OneCall::Result>(answer(std::move(call), job));
    }
    virtual CallResult answer(const Call& call, const Job& job) = 0;

    /// How many calls it can work on at once.
    virtual size_t concurrency() const { return 1; }
};

/// Throws the exception for a call that a reader cannot answer. That is a bug, since readers give out the locations.
[[noreturn]] void refuseCall(const Call& call);

/// Answers the call by asking `reader` for one block after another.
std::vector<ValueTally> tallyByBlocks(const TallyValues& call, Reader& reader, const Job& job);

/// A Reader that passes each call to the public overload `Derived::read(call, job)`. A format has an overload for
/// ListFile, and one for each call whose locations it gives out. One for ReadBlock serves TallyValues too.
template <typename Derived>
class ReaderOf : public Reader {
public:
    CallResult answer(const Call& call, const Job& job) override {
        auto& self = static_cast<Derived&>(*this);
        return std::visit([&](const auto& one) { return pass(self, one, job); }, call);
    }

private:
    template <typename OneCall>
    static CallResult pass(Derived& self, const OneCall& call, const Job& job) {
        if constexpr (requires { self.read(call, job); }) {
            return CallResult(std::in_place_type<typename OneCall::Result>, self.read(call, job));
        } else if constexpr (std::is_same_v<OneCall, TallyValues>) {
            return tallyByBlocks(call, self, job);
        } else {
            refuseCall(call);
        }
    }
};

}  // namespace shardscope
