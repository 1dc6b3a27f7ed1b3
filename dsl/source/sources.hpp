// The texts of a program. They share one range of offsets, so a span of two numbers names file and place.
#pragma once

#include <dslc/error.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dslc {

struct Span {
    std::uint32_t begin = 0; ///< 0 is in no file.
    std::uint32_t end = 0;

    bool operator==(const Span&) const = default;
};

struct SourceFile {
    std::string name;
    std::string text;       ///< As decode_source gives it.
    std::uint32_t base = 0; ///< The offset of the first byte.
    std::vector<std::uint32_t> line_starts;
    bool is_library = false; ///< Part of the standard library.
    /// The offsets of the bytes that start no character, so that finding a column reads no line.
    std::vector<std::uint32_t> inner_bytes;
};

/// A place by numbers alone.
struct Position {
    std::size_t file = 0;
    int line = 0;
    int column = 0;
};

/// Files never change once added, so a copy is a cheap snapshot that another thread may read.
class Sources {
public:
    static constexpr std::size_t max_bytes = std::size_t{64} << 20;

    /// Throws CompileError (`limit`) once the texts together pass max_bytes.
    const SourceFile& add(std::string name, std::string_view text, bool is_library = false);

    /// The bytes in all the texts.
    std::size_t size() const { return next_base_; }
    std::size_t file_count() const { return files_.size(); }
    const SourceFile& file(std::size_t index) const { return *files_[index]; }
    const SourceFile& file_of(Span span) const { return file(index_of(span)); }

    std::string_view text(Span span) const;
    /// The span's text on one line, for quoting in a message. A very long one is cut short.
    std::string quote(Span span) const;
    int line(Span span) const;
    Position position(Span span) const;
    SourceLocation locate(Span span) const;

private:
    std::size_t index_of(Span span) const;

    std::vector<std::shared_ptr<const SourceFile>> files_;
    std::uint32_t next_base_ = 1;
};

} // namespace dslc
