#pragma once

#include "model/io/input/byte_source.h"

namespace shardscope {

/// Deflate covers both gzip's wrapping and zlib's.
enum class Compression { None, Zstd, Deflate, Blosc };

/// The `size` bytes that `packed` decompresses to. zstd and Deflate are decoded as they are read, in a few MiB: reading
/// forwards is quick, and reading backwards starts again. Blosc is decoded whole.
ByteSourcePtr decompressed(ByteSourcePtr packed, Compression compression, int64_t size);

/// All that zstd data of unknown size decompresses to, in memory. Past `mostBytes` it is refused.
ByteSourcePtr decompressedZstd(ByteSourcePtr packed, int64_t mostBytes, const Job& job);

}  // namespace shardscope
