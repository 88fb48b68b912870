#include "model/core/blocks.h"
#include "model/core/dtype.h"
#include "model/core/job.h"
#include "model/core/limits.h"
#include "model/core/output_file.h"
#include "model/core/python_json.h"
#include "model/core/table.h"
#include "model/core/text.h"
#include "model/core/wording.h"
#include "tests/support/builders.h"
#include "tests/support/files.h"

namespace shardscope::test {
namespace {

namespace fs = std::filesystem;

TEST(Geometry, CountsExactlyOrNamesTheLimit) {
    EXPECT_EQ(elementCount(Shape{}), 1);
    EXPECT_EQ(elementCount(Shape{INT64_MAX, INT64_MAX, 0}), 0);
    EXPECT_THAT([] { elementCount(Shape{int64_t{1} << 32, int64_t{1} << 31}); }, failsWith("limit"));
    EXPECT_THAT([] { checkedAdd(INT64_MAX, 1); }, failsWith("limit"));
    EXPECT_EQ(byteCount(int64_t{1} << 62, 4), int64_t{1} << 61);
    EXPECT_THAT([] { byteCount(int64_t{1} << 62, 16); }, failsWith("limit"));
    for (const int bits : {2, 4, 6, 8, 128}) {
        for (int64_t elements = 0; elements < 20; ++elements)
            EXPECT_EQ(byteCount(elements, bits), (elements * bits + 7) / 8);
    }
}

TEST(Geometry, IntersectsHalfOpenBoxes) {
    const Box box{{0, 4}, {2, 6}};
    EXPECT_EQ(intersection(box, Box{{3, 9}, {0, 4}}), (Box{{3, 4}, {2, 4}}));
    EXPECT_EQ(intersection(box, Box{{4, 9}, {0, 4}}), std::nullopt);
    EXPECT_EQ(intersection(Box{}, Box{}), Box{});
}

TEST(Geometry, WalksInRowMajorOrder) {
    const Shape counts{2, 1, 3};
    std::vector<int64_t> index(3);
    int64_t flat = 0;
    do {
        EXPECT_EQ(index, (Shape{flat / 3, 0, flat % 3}));
        EXPECT_EQ(index, unravel(flat++, counts));
    } while (nextIndex(index, counts));
    EXPECT_EQ(flat, 6);
}

TEST(Dtype, HasBothSpellings) {
    EXPECT_EQ(knownDtype("bfloat16"), (Dtype{"bfloat16", 16}));
    EXPECT_EQ(dtypeFromShortName("s4"), (Dtype{"int4", 4}));
    EXPECT_EQ(knownDtype("f32"), std::nullopt);
    EXPECT_EQ(shortName({"bool", 8}), "pred");
    EXPECT_EQ(shortName({"key<fry>", 64}), "key<fry>");
}

TEST(Errors, NameTheirPlaceAndLimit) {
    EXPECT_THAT([] { within("a.h5", [] { limits::require(5, 4, "boxes"); }); },
                failsWith("a.h5: 5 boxes is over the limit of 4"));
    EXPECT_NO_THROW(limits::require(4, 4, "boxes"));
}

TEST(Job, ReportsUntilCancelled) {
    std::stop_source stop;
    double progress = 0;
    const Job job{stop.get_token(), [&](double fraction) { progress = fraction; }};
    job.report(0.5);
    job.silent().report(0.75);
    EXPECT_EQ(progress, 0.5);
    stop.request_stop();
    EXPECT_THROW(job.silent().report(1), Cancelled);
}

TEST(Wording, WritesBytesInBinaryUnits) {
    EXPECT_EQ(bytesText(0), "0 B");
    EXPECT_EQ(bytesText(1023), "1023 B");
    EXPECT_EQ(bytesText(1024), "1 KiB");
    EXPECT_EQ(bytesText((1 << 20) - 1), "1 MiB");
    EXPECT_EQ(bytesText(102'390), "100 KiB");
    EXPECT_EQ(bytesText(int64_t{3} << 29), "1.5 GiB");
    EXPECT_EQ(bytesText(INT64_MAX), "8 EiB");
    EXPECT_EQ(bytesChangeText(-12), "−12 B");
    EXPECT_EQ(bytesChangeText(2048), "+2 KiB");
    EXPECT_EQ(exactBytesText(int64_t{3} << 29), "1.5 GiB (1,610,612,736 bytes)");
}

TEST(Wording, WritesCountsAndDurations) {
    EXPECT_EQ(countText(INT64_MIN), "−9,223,372,036,854,775,808");
    EXPECT_EQ(countText(1, "box", "boxes"), "1 box");
    EXPECT_EQ(countText(16'384, "device"), "16,384 devices");
    EXPECT_EQ(shapeText({}), "[]");
    EXPECT_EQ(durationText(0.25), "250 ms");
    EXPECT_EQ(durationText(0.9999), "1 s");
    EXPECT_EQ(durationText(192), "3.2 min");
    EXPECT_EQ(durationText(9000), "2.5 h");
    EXPECT_EQ(durationText(2.5e-4), "0.25 ms");
    EXPECT_EQ(durationText(2.4e-8), "0 s");
}

TEST(Wording, CollapsesIds) {
    EXPECT_EQ(idsText(Shape{}), "");
    EXPECT_EQ(idsText(Shape{8, 3, 2, 1, 0, 3}), "0–3, 8");
    EXPECT_EQ(idsText(Shape{0, 8, 16, 24, 32, 40, 48, 56}), "0, 8 … 56");
    EXPECT_EQ(idsText(Shape{0, 4, 5, 6}), "0, 4–6");
    EXPECT_EQ(idsText(Shape{0, 1, 5, 6, 20, 21, 22}, 2), "0–1, 5–6 and 3 more");
}

TEST(Wording, OrdersNamesNaturallyAndStrictly) {
    const std::vector<std::string> ordered{"",   "a", "a01", "a1", "a2", "a2b", "a10", "a99999999999999999999999",
                                           "ab", "é"};
    for (size_t a = 0; a < ordered.size(); ++a) {
        for (size_t b = 0; b < ordered.size(); ++b)
            EXPECT_EQ(naturalLess(ordered[a], ordered[b]), a < b) << a << " " << b;
    }
}

TEST(Table, AlignsTextLeftAndNumbersRight) {
    const Table table{{"name", "bytes"}, {{"größe", Bytes{1536}}, {"a", bytesCell(-1)}}};
    EXPECT_EQ(plainText(table), "name     bytes\ngröße  1.5 KiB\na            –\n");
}

TEST(Table, KeepsControlCharactersFromTheTerminal) {
    EXPECT_EQ(printable("a\x1b[2J\nb"), "a\\x1b[2J\\x0ab");
    EXPECT_EQ(printable("a\u009b2J\u00a0é"), "a\\u009b2J\u00a0é");
    EXPECT_EQ(printable("\x9b[2J\xc2"), "\\x9b[2J\\xc2");
    EXPECT_EQ(plainText({{"step\x1b"}}), "step\\x1b\n");
}

TEST(Table, WritesCsvInWhichNamesStayText) {
    const Table table{{"path", "bytes"},
                      {{"=1+1", Bytes{1536}}, {" @x", int64_t{-3}}, {"a,\"b\"\n", Table::Cell()}, {"a-b", Bytes{-2}}}};
    EXPECT_EQ(csvText(table), "path,bytes\r\n\"'=1+1\",1536\r\n\"' @x\",-3\r\n\"a,\"\"b\"\"\n\",\r\na-b,-2\r\n");
}

TEST(OutputFile, ReplacesWholeOrNotAtAll) {
    const TemporaryFolder folder;
    writeFile(folder / "out", {}, "old");
    const auto failHalfway = [](const fs::path& temporary) {
        writeBytes(temporary, "ne");
        fail("the disk is full");
    };
    EXPECT_THAT([&] { writeAtomically(folder / "out", {}, failHalfway); }, failsWith("out: the disk is full"));
    EXPECT_EQ(readFile(folder / "out"), "old");
    EXPECT_EQ(namesIn(folder.path()).size(), 1);
    writeFile(folder / "out", {}, "new");
    EXPECT_EQ(readFile(folder / "out"), "new");
}

TEST(OutputFile, WritesThroughALinkAndKeepsPermissions) {
    const TemporaryFolder folder;
    writeFile(folder / "real", {}, "old");
    fs::permissions(folder / "real", fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink("real", folder / "link");
    writeFile(folder / "link", {}, "new");
    EXPECT_TRUE(fs::is_symlink(folder / "link"));
    EXPECT_EQ(readFile(folder / "real"), "new");
    EXPECT_EQ(fs::status(folder / "real").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(OutputFile, RefusesInputsAndPlacesThatCannotTakeAFile) {
    const TemporaryFolder folder;
    writeFile(folder / "run.h5", {}, "data");
    fs::create_symlink("run.h5", folder / "link");
    fs::create_directory(folder / "folder");
    EXPECT_THAT([&] { writeFile(folder / "link", {folder / "run.h5"}, "x"); }, failsWith("one of the inputs"));
    EXPECT_THAT([&] { writeFile(folder / "absent/out", {}, "x"); }, failsWith("folder does not exist"));
    EXPECT_THAT([&] { writeFile(folder / "folder", {}, "x"); }, failsWith("cannot write"));
    EXPECT_EQ(readFile(folder / "run.h5"), "data");
    EXPECT_EQ(namesIn(folder.path()).size(), 3);
}

TEST(Wording, FoldsTheNumbersOfNames) {
    EXPECT_EQ(numberSetText({"3", "3"}), "3");
    EXPECT_EQ(numberSetText({"10", "5", "9", "0", "1", "2", "1"}), "{0..2,5,9..10}");
    EXPECT_EQ(numberSetText({"08", "09", "10"}), "{08..10}");
    EXPECT_EQ(numberSetText({"0", "2", "4", "6", "8"}), "{0,2,…,8}");
    EXPECT_EQ(numberSetText({"99999999999999999999", "1"}), "{1,99999999999999999999}");
}

TEST(Text, IsShortenedBetweenCharacters) {
    EXPECT_EQ(shortened("a·b", 4), "a·b");
    EXPECT_EQ(shortened("a·b", 3), "a·…");
    EXPECT_EQ(shortened("a·b", 2), "a…");
}

TEST(Text, KeepsUtf8AndTakesOtherBytesForLatin1) {
    EXPECT_EQ(asUtf8("café 𝛁"), "café 𝛁");
    EXPECT_EQ(asUtf8("caf\xe9"), "café");
    EXPECT_EQ(asUtf8("\xc0\xaf \xed\xa0\x80"), "À¯ í\u00a0\u0080");  // too long a form, and a surrogate
}

TEST(Text, IsAnIntegerOnlyAsAWhole) {
    EXPECT_EQ(parseInteger("-12"), -12);
    for (const char* text : {"", "1x", " 1", "9223372036854775808"}) EXPECT_EQ(parseInteger(text), std::nullopt);
}

TEST(PythonJson, QuotesBareWordsOutsideStringsAndBoundsNesting) {
    EXPECT_EQ(strictJson(R"({"NaN \" [": [NaN, -Infinity, Infinity]})"), R"({"NaN \" [": ["nan", "-inf", "inf"]})");
    EXPECT_THAT([] { strictJson(std::string(limits::jsonDepth + 1, '[')); }, failsWith("limit"));
}

TEST(Blocks, FollowEachOtherWithinTheirBound) {
    const Box region{{1, 4}, {5, 1505}, {0, 1000}};
    int64_t done = 0;
    forEachBlockOf(region, {}, [&](const Box& block) {
        EXPECT_LE(volume(block), blockElements);
        forEachStretch(region, block, [&](int64_t offset, int64_t, int64_t count) {
            EXPECT_EQ(offset, done);
            done += count;
        });
    });
    EXPECT_EQ(done, 3 * 1500 * 1000);
}

}  // namespace
}  // namespace shardscope::test
