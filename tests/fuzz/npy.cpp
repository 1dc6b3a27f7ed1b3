// Any file is read as each of several types, or refused with an Error. What is read survives being written.
#include "tools/cli/data/npy.hpp"

#include "dsl/support/scalar.hpp"
#include "tools/cli/data/npy_header.hpp"
#include "tools/cli/errors.hpp"

#include <algorithm>
#include <cstdint>
#include <system_error>

#include <sys/mman.h>
#include <unistd.h>

namespace dslc::fuzz {
namespace {

/// A file that never reaches a disk.
class MemoryFile {
public:
    explicit MemoryFile(std::span<const std::byte> bytes) { append(bytes); }
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile() { close(descriptor_); }

    void append(std::span<const std::byte> bytes) const {
        if (write(descriptor_, bytes.data(), bytes.size()) != std::ssize(bytes))
            throw std::system_error(errno, std::generic_category());
    }
    std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

private:
    int descriptor_ = memfd_create("npy", 0);
};

ValueType scalar(ScalarType type) {
    return {.name = std::string(to_string(type)),
            .size = size_of(type),
            .alignment = size_of(type),
            .scalar = type};
}

/// The parameters of seeds.dsl, and some that those convert to.
std::vector<ValueType> element_types() {
    ValueType vector = scalar(ScalarType::f32);
    vector.kind = ValueType::Kind::vector;
    vector.lanes = 2;
    vector.size = vector.alignment = 8;
    ValueType record = scalar(ScalarType::i64);
    record.kind = ValueType::Kind::structure;
    record.size = 24;
    record.fields = {{"a", 0, scalar(ScalarType::u8)}, {"b", 8, vector, {2}}};
    return {scalar(ScalarType::f32),
            scalar(ScalarType::f16),
            scalar(ScalarType::i8),
            scalar(ScalarType::u64),
            scalar(ScalarType::boolean),
            vector,
            record};
}

std::optional<cli::HostArray> read_or_refuse(const MemoryFile& file, const ValueType& element) {
    try {
        return cli::read_npy(file.path(), element).array;
    } catch (const cli::DataError&) {
        return std::nullopt;
    }
}

void read_as_each_type(std::span<const std::byte> bytes) {
    const MemoryFile file(bytes);
    for (const ValueType& element : element_types()) {
        const std::optional<cli::HostArray> array = read_or_refuse(file, element);
        if (!array) continue;
        const std::string header = cli::npy_header_for(*array);
        const MemoryFile copy(std::as_bytes(std::span(header)));
        copy.append(array->bytes());
        const cli::HostArray again = cli::read_npy(copy.path(), element).array;
        if (again.shape() != array->shape() || !std::ranges::equal(again.bytes(), array->bytes()))
            throw InternalError("an array changed on its way through a file");
    }
}

} // namespace
} // namespace dslc::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    dslc::fuzz::read_as_each_type(std::as_bytes(std::span(data, size)));
    return 0;
}
