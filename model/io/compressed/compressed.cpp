#include "model/io/compressed/compressed.h"

#include <blosc.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <span>

#include "model/core/limits.h"

namespace shardscope {
namespace {

constexpr int64_t pieceBytes = int64_t{1} << 17;

/// Decodes a stream of frames from its start to its end.
class Decoder {
public:
    explicit Decoder(ByteSourcePtr packed) : packed_(std::move(packed)) {}
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    /// Fills `into`, and gives less only at the end.
    int64_t read(std::span<char> into, const Job& job) {
        std::span<char> room = into;
        while (!room.empty()) {
            if (unread_.empty() && taken_ < packed_->size()) takePiece(job);
            if (unread_.empty() && isBetweenFrames_) break;
            const size_t before = unread_.size() + room.size();
            isBetweenFrames_ = advance(unread_, room);
            if (unread_.size() + room.size() == before && !isBetweenFrames_) fail("its compressed bytes are cut short");
        }
        return std::ssize(into) - std::ssize(room);
    }

private:
    /// Drops what it has used from the front of both. True if a frame ends there.
    virtual bool advance(std::span<char>& input, std::span<char>& output) = 0;

    void takePiece(const Job& job) {
        job.report(static_cast<double>(taken_) / static_cast<double>(packed_->size()));
        piece_.resize(std::min(pieceBytes, packed_->size() - taken_));
        packed_->readInto(taken_, std::ssize(piece_), piece_.data());
        taken_ += std::ssize(piece_);
        unread_ = piece_;
    }

    ByteSourcePtr packed_;
    int64_t taken_ = 0;
    std::string piece_;
    std::span<char> unread_;
    bool isBetweenFrames_ = false;
};

class ZstdDecoder : public Decoder {
public:
    explicit ZstdDecoder(ByteSourcePtr packed) : Decoder(std::move(packed)) {
        if (!context_) throw std::bad_alloc();
    }

private:
    bool advance(std::span<char>& input, std::span<char>& output) override {
        ZSTD_inBuffer from{input.data(), input.size(), 0};
        ZSTD_outBuffer to{output.data(), output.size(), 0};
        const size_t pending = ZSTD_decompressStream(context_.get(), &to, &from);
        if (ZSTD_isError(pending)) fail("it does not decompress ({})", ZSTD_getErrorName(pending));
        input = input.subspan(from.pos);
        output = output.subspan(to.pos);
        return pending == 0;
    }

    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
};

class DeflateDecoder : public Decoder {
public:
    explicit DeflateDecoder(ByteSourcePtr packed) : Decoder(std::move(packed)) {
        constexpr int eitherWrapping = 32;
        if (inflateInit2(&stream_, MAX_WBITS + eitherWrapping) != Z_OK) throw std::bad_alloc();
    }
    ~DeflateDecoder() override { inflateEnd(&stream_); }

private:
    bool advance(std::span<char>& input, std::span<char>& output) override {
        const auto room = static_cast<uInt>(std::min<size_t>(output.size(), INT32_MAX));
        stream_.next_in = reinterpret_cast<Bytef*>(input.data());
        stream_.avail_in = static_cast<uInt>(input.size());
        stream_.next_out = reinterpret_cast<Bytef*>(output.data());
        stream_.avail_out = room;
        const int status = inflate(&stream_, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            fail("it does not decompress ({})", stream_.msg ? stream_.msg : zError(status));
        input = input.last(stream_.avail_in);
        output = output.subspan(room - stream_.avail_out);
        if (status == Z_STREAM_END) inflateReset(&stream_);
        return status == Z_STREAM_END;
    }

    z_stream stream_{};
};

class StreamedBytes : public ByteSource {
public:
    StreamedBytes(ByteSourcePtr packed, Compression compression, int64_t size)
        : packed_(std::move(packed)), compression_(compression), size_(size) {}

    int64_t size() const override { return size_; }
    int64_t heldBytes() const override {
        constexpr int64_t usualWindow = int64_t{2} << 20;
        return packed_->heldBytes() + std::min(size_, usualWindow) + 3 * pieceBytes;
    }

private:
    void fetch(int64_t offset, int64_t length, char* into, const Job& job) override {
        // A read that throws leaves no decoder, so the next starts again.
        std::unique_ptr<Decoder> decoder = std::move(decoder_);
        if (!decoder || offset < position_) decoder = start();
        const auto take = [&](std::span<char> room) {
            const int64_t got = decoder->read(room, job);
            position_ += got;
            if (got < std::ssize(room)) fail("it decompresses to {} bytes, and not {}", position_, size_);
        };
        for (std::string passed; position_ < offset; take(passed)) {
            job.report(static_cast<double>(position_) / static_cast<double>(offset));
            passed.resize(std::min(pieceBytes, offset - position_));
        }
        take({into, static_cast<size_t>(length)});
        if (position_ < size_) {
            decoder_ = std::move(decoder);
        } else if (std::array<char, 1> more{}; decoder->read(more, job) > 0) {
            // Reading past the end is also what makes the libraries verify their checksums.
            fail("it decompresses to more than {} bytes", size_);
        }
    }

    std::unique_ptr<Decoder> start() {
        position_ = 0;
        if (compression_ == Compression::Zstd) return std::make_unique<ZstdDecoder>(packed_);
        return std::make_unique<DeflateDecoder>(packed_);
    }

    ByteSourcePtr packed_;
    Compression compression_;
    int64_t size_;
    std::unique_ptr<Decoder> decoder_;
    int64_t position_ = 0;
};

ByteSourcePtr decodeBlosc(ByteSource& packed, int64_t size) {
    const std::string bytes = packed.read(0, packed.size());
    size_t stated = 0;
    if (blosc_cbuffer_validate(bytes.data(), bytes.size(), &stated) != 0) fail("it is not sound Blosc data");
    if (stated != static_cast<size_t>(size)) fail("it decompresses to {} bytes, and not {}", stated, size);
    std::string plain(stated, '\0');
    if (blosc_decompress_ctx(bytes.data(), plain.data(), plain.size(), 1) != size) fail("it does not decompress");
    return bytesInMemory(std::move(plain));
}

}  // namespace

ByteSourcePtr decompressed(ByteSourcePtr packed, Compression compression, int64_t size) {
    if (compression == Compression::Blosc) return decodeBlosc(*packed, size);
    if (compression != Compression::None) return std::make_shared<StreamedBytes>(std::move(packed), compression, size);
    if (packed->size() != size) fail("it has {} bytes, and not {}", packed->size(), size);
    return packed;
}

ByteSourcePtr decompressedZstd(ByteSourcePtr packed, int64_t mostBytes, const Job& job) {
    ZstdDecoder decoder(std::move(packed));
    std::string all;
    std::string piece(pieceBytes, '\0');
    while (const int64_t got = decoder.read(piece, job)) {
        limits::require(std::ssize(all) + got, mostBytes, "decompressed bytes");
        all.append(piece, 0, got);
    }
    return bytesInMemory(std::move(all));
}

}  // namespace shardscope
