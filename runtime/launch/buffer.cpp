#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "runtime/launch/allocation.hpp"

#include <dslc/buffer.hpp>

#include <bit>

namespace dslc {
namespace {

/// The elements in a shape, whose bytes are then known not to overflow.
std::size_t checked_count(const ElementType& element, const Shape& shape) {
    if (element.size == 0) throw Error(to_string(Code::buffer), "an element type can't have size 0");
    const std::size_t count = shape.count();
    if (count > INT64_MAX / element.size)
        throw Error(to_string(Code::buffer),
                    formatted("an array of shape {} has too many bytes to count", to_string(shape)));
    return count;
}

void check_copy_size(const ElementType& element, const Shape& shape, std::size_t host_bytes) {
    const std::size_t count = checked_count(element, shape);
    if (host_bytes == count * element.size) return;
    throw Error(to_string(Code::buffer),
                formatted("a buffer of shape {} holds {}, but the host's array holds {}", to_string(shape),
                          counted(count, "element"),
                          host_bytes % element.size == 0 ? with_commas(host_bytes / element.size)
                                                         : counted(host_bytes, "byte")));
}

/// An axis of one element is never stepped along, so frameworks leave any stride there.
bool is_row_major(const Shape& shape, std::span<const std::int64_t> strides) {
    std::int64_t expected = 1;
    for (std::size_t axis = shape.rank(); axis-- > 0; expected *= shape[axis])
        if (shape[axis] != 1 && strides[axis] != expected) return false;
    return true;
}

} // namespace

ElementType ElementType::of(ScalarType type) { return {type, size_of(type), size_of(type)}; }

ElementType ElementType::of(const ValueType& type) {
    return type.kind == ValueType::Kind::scalar ? of(type.scalar)
                                                : ElementType{std::nullopt, type.size, type.alignment};
}

AnyView::AnyView(const void* data, ElementType element, Shape shape, bool is_const)
    : address_(std::bit_cast<std::uintptr_t>(data)), element_(element), shape_(std::move(shape)),
      size_(checked_count(element_, shape_)), is_const_(is_const) {}

AnyView::AnyView(const void* data, ElementType element, Shape shape, std::span<const std::int64_t> strides,
                 bool is_const)
    : AnyView(data, element, std::move(shape), is_const) {
    if (strides.size() != shape_.rank())
        throw Error(to_string(Code::buffer), formatted("a view of shape {} can't have {}", to_string(shape_),
                                                       counted(strides.size(), "stride")));
    if (size_ != 0 && !is_row_major(shape_, strides)) strides_.assign(strides.begin(), strides.end());
}

void* AnyView::data() const {
    if (owner_) owner_->note_escape();
    return std::bit_cast<void*>(address_);
}

AnyView AnyView::part(std::size_t first, Shape shape, bool is_const) const {
    if (!is_contiguous())
        throw Error(to_string(Code::buffer), "can't slice or reshape a view that is not contiguous");
    AnyView view(nullptr, element_, std::move(shape), is_const);
    if (first > size_ || view.size_ > size_ - first)
        throw Error(to_string(Code::buffer),
                    formatted("a slice of shape {} from element {} passes the end of {}",
                              to_string(view.shape_), first, counted(size_, "element")));
    view.owner_ = owner_;
    view.address_ = address_ + first * element_.size;
    return view;
}

AnyView AnyView::reshaped(Shape shape, bool is_const) const {
    if (shape.count() != size_)
        throw Error(to_string(Code::buffer), formatted("can't reshape {} to {}: they differ in size",
                                                       to_string(shape_), to_string(shape)));
    return part(0, std::move(shape), is_const);
}

AnyBuffer::AnyBuffer(std::shared_ptr<runtime::DeviceState> device, ElementType element, Shape shape)
    : view_(nullptr, element, std::move(shape)) {
    device->forget_dead_graphs();
    view_.owner_ = std::make_shared<runtime::Allocation>(std::move(device), size_bytes());
    view_.address_ = view_.owner_->memory().address();
}

const AnyView& AnyBuffer::contents() const {
    if (!view_.owner_) throw Error(to_string(Code::buffer), "this buffer was moved from");
    return view_;
}

void AnyBuffer::upload_bytes(std::span<const std::byte> bytes) {
    runtime::Allocation& allocation = *contents().owner_;
    check_copy_size(element(), shape(), bytes.size());
    allocation.wait("upload to a buffer that exists");
    allocation.memory().write(bytes);
}

void AnyBuffer::download_bytes(std::span<std::byte> bytes) const {
    runtime::Allocation& allocation = *contents().owner_;
    check_copy_size(element(), shape(), bytes.size());
    allocation.wait("download a buffer");
    allocation.memory().read(bytes);
}

AnyBuffer Device::zeros(const ElementType& element, const Shape& shape) const {
    AnyBuffer buffer(state_, element, shape);
    buffer.view_.owner_->memory().clear();
    return buffer;
}

AnyBuffer Device::upload(const ElementType& element, const Shape& shape,
                         std::span<const std::byte> bytes) const {
    check_copy_size(element, shape, bytes.size());
    AnyBuffer buffer(state_, element, shape);
    buffer.view_.owner_->memory().write(bytes);
    return buffer;
}

} // namespace dslc
