#include <nlohmann/json.hpp>

#include "model/analysis/values/decode.h"
#include "model/analysis/values/value_reader.h"
#include "model/core/output_file.h"
#include "model/data/value_tally.h"
#include "model/io/compressed/compressed.h"
#include "model/io/run/open.h"
#include "model/io/zarr/array_metadata.h"
#include "tests/model/io/formats/samples.h"

namespace shardscope::test {
namespace {

using ::testing::HasSubstr;

/// As the samples' script lists them: the size of a complex number, and null for what is not finite.
nlohmann::json listed(const Numbers& numbers) {
    nlohmann::json all = nlohmann::json::array();
    const auto add = [&]<typename Number>(const std::vector<Number>& some) {
        for (const Number number : some) {
            const double real = std::is_same_v<Number, Complex> ? std::abs(toReal(number)) : toReal(number);
            all.push_back(std::isfinite(real) ? nlohmann::json(real) : nlohmann::json());
        }
    };
    std::visit(add, numbers);
    return all;
}

struct OpenZarr {
    explicit OpenZarr(const std::string& path) : source(openSource({path}, directReader())) {}

    const Array& operator[](const std::string& path) const { return measured->arrays()[measured->require(path)]; }
    nlohmann::json values(const std::string& path) const { return values(path, wholeBox((*this)[path].shape)); }
    nlohmann::json values(const std::string& path, const Box& region) const {
        return listed(ValueReader(*source, (*this)[path]).read(region).numbers);
    }

    SourcePtr source;
    MeasuredCapturePtr measured = loadCapture(*source, "");
};

TEST(Zarr, AnyRegionHasTheValuesThatTensorStoreReads) {
    Random random(1);
    for (const std::string name : {"zarr_codecs", "orbax_values_zarr2", "orbax_values_zarr3"}) {
        const OpenZarr saved(samplePath(name));
        const nlohmann::json answers = sampleAnswers(name);
        ASSERT_EQ(saved.measured->arrays().size(), answers.size());
        for (const Array& array : saved.measured->arrays()) {
            EXPECT_EQ(saved.values(array.path), answers.at(array.path)) << array.path;
            for (int round = 0; round < 10; ++round) {
                Box region;
                for (const int64_t size : array.shape) {
                    const int64_t start = between(random, 0, size - 1);
                    region.push_back({start, between(random, start + 1, size)});
                }
                nlohmann::json expected;
                forEachIndex(region, [&](const Shape& index) {
                    int64_t flat = 0;
                    for (size_t axis = 0; axis < index.size(); ++axis) flat = flat * array.shape[axis] + index[axis];
                    expected.push_back(answers.at(array.path).at(flat));
                });
                ASSERT_EQ(saved.values(array.path, region), expected) << array.path;
            }
        }
    }
}

TEST(Zarr, ATallyFindsNanInTheShardsThatHoldIt) {
    for (const std::string name : {"orbax_values_zarr2", "orbax_values_zarr3"}) {
        const OpenZarr saved(samplePath(name));
        std::vector<int64_t> counts;
        const std::vector<Buffer> buffers = saved.source->buffers(saved["kernel"], {});
        for (const ValueTally& tally : tallyValues(*saved.source, saved["kernel"], buffers, false, {}))
            counts.push_back(tally.nonfinite);
        EXPECT_THAT(counts, ::testing::ElementsAre(0, 2, 0, 2));
    }
}

TEST(Zarr, ALostChunkIsNamedAndNeverZero) {
    const TemporaryFolder folder;
    const std::string plain = copyOfSample("orbax_values_zarr2", folder);
    std::filesystem::remove(plain + "/kernel/1.0");
    std::filesystem::resize_file(plain + "/kernel/0.1", 20);
    const OpenZarr saved(plain);
    EXPECT_THAT([&] { saved.values("kernel", {{2, 4}, {0, 3}}); }, failsWith("the chunk kernel/1.0: it is missing"));
    EXPECT_THAT([&] { saved.values("kernel", {{0, 2}, {3, 6}}); }, failsWith("the chunk kernel/0.1: its compressed"));
    EXPECT_EQ(saved.values("kernel", {{0, 1}, {0, 3}}), nlohmann::json({0, 1, 2}));

    // Zarr 3 always has a fill value, but this writer says that it leaves no chunk out.
    EXPECT_THAT(
        [] {
            OpenZarr(samplePath("orbax_plain_zarr3")).values("w", {{0, 1}, {0, 1}});
        },
        failsWith("w/c/0/0: it is missing"));
}

TEST(Zarr, AnUnknownCodecKeepsOnlyTheValuesFromBeingRead) {
    const zarr::ArrayMetadata array(R"({"shape": [4], "chunks": [2], "dtype": "<f4", "compressor": {"id": "bz2"}})");
    EXPECT_EQ(array.shape, Shape{4});
    EXPECT_THAT(array.problem, HasSubstr("'bz2'"));
}

TEST(Zarr, EveryHalfFloatCanBeAFillValue) {
    const Dtype half = *knownDtype("float16");
    for (int pattern = 0; pattern < 1 << 16; pattern += 7) {
        const RawBlock block{half, {static_cast<uint8_t>(pattern), static_cast<uint8_t>(pattern >> 8)}};
        const double number = std::get<std::vector<double>>(decode(block)).front();
        if (std::isnan(number)) continue;
        ASSERT_EQ(zarr::fillElement(number, half), std::string(block.bytes.begin(), block.bytes.end())) << number;
    }
}

TEST(Compressed, RefusesAnotherSizeThanIsDeclared) {
    const ByteSourcePtr packed = bytesInMemory(readFile(samplePath("orbax_values_zarr2/kernel/0.0")));
    EXPECT_EQ(decompressedZstd(packed, 24, {})->size(), 24);
    EXPECT_THAT([&] { decompressedZstd(packed, 23, {}); }, failsWith("limit"));
    EXPECT_THAT([&] { decompressed(packed, Compression::Zstd, 20)->read(0, 20); }, failsWith("more than 20 bytes"));
    EXPECT_THAT([&] { decompressed(packed, Compression::Zstd, 28)->read(0, 28); }, failsWith("24 bytes, and not 28"));
}

TEST(ValueTally, CountsWhatDecodingFindsNotFinite) {
    for (const std::string type :
         {"e3m4", "e4m3", "e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"}) {
        for (int pattern = 0; pattern < 256; ++pattern) {
            const RawBlock block{*knownDtype("float8_" + type), std::vector<uint8_t>(130, pattern)};
            ValueTally tally;
            tally.add(block, false);
            const bool isFinite = std::isfinite(std::get<std::vector<double>>(decode(block)).front());
            ASSERT_EQ(tally.nonfinite, isFinite ? 0 : 130) << type << " " << pattern;
        }
    }
}

}  // namespace
}  // namespace shardscope::test
