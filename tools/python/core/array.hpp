// Another library's array, borrowed for one launch.
#pragma once

#include "dlpack.hpp"
#include "errors.hpp"

#include <dslc/buffer.hpp>

#include <memory>
#include <optional>

namespace dslc::python {

/// The shape with its leading axes made one, so that it has `rank`. A shape of no axes is [1].
/// One that has too few comes back as it is.
Shape folded(const Shape& shape, std::size_t rank);

/// Whether neither shape comes from the other by joining neighbouring axes, though they have one size.
/// So it is for [2][3] and [3][2], and not for [2][3][4] and [6][4].
bool are_crossed(const Shape& a, const Shape& b);

class Array {
public:
    static constexpr int on_host = -1;

    /// `framework` is what dslc/_frameworks.py gives for the value's type. Throws LaunchError.
    Array(nb::handle value, nb::object framework, const Culprit& culprit);

    /// Of scalars. An array of a structured dtype is its bytes, with one axis more.
    const AnyView& view() const { return view_.value(); }
    bool is_structured() const { return dtype_.is_valid(); }
    nb::handle structured_dtype() const { return dtype_; }
    int gpu() const { return gpu_; }
    nb::handle framework() const { return framework_; }

    /// Where the framework queues its work on this array's GPU, if it has such a stream.
    std::optional<void*> current_stream() const;
    /// The stream that its `__cuda_array_interface__` names, if it came by that.
    std::optional<void*> own_stream() const { return own_stream_; }
    /// Has a framework that names no stream finish its work on the array before that of `stream`.
    void order_before(void* stream) const;

    /// Gives the view the parameter's element type and rank, where the array allows that.
    /// What is still wrong with it, the launch will say.
    void fit(const Parameter& parameter);
    /// The elements of a fitted array on the host, row-major, for a `constant` parameter.
    void copy_constants(const Parameter& parameter, std::span<std::byte> into) const;
    /// The axes that `fit` made the first extent of. None, if it folded nothing.
    const Shape& folded_axes() const { return folded_axes_; }
    /// Whether the parameter may be written, and `fit` could not find out if the array allows that.
    bool may_be_immutable() const { return may_be_immutable_; }

private:
    struct Release {
        void operator()(dlpack::ManagedTensor* tensor) const;
    };

    void read_exported(const Culprit& culprit);
    void read_managed(const dlpack::ManagedTensor& managed, const Culprit& culprit);
    void read_tensor(const dlpack::Tensor& tensor, bool is_const, const Culprit& culprit);
    void read_buffer(const Py_buffer& buffer, const Culprit& culprit);
    void read_described(const Culprit& culprit);
    void require_writable(const Parameter& parameter);
    void join_last_axis(const Parameter& parameter);
    void fold_strided(const Parameter& parameter);
    void reinterpret(ElementType element, Shape shape, const std::vector<std::int64_t>& strides);
    void reinterpret(ElementType element, Shape shape);

    nb::handle value_;
    nb::object framework_;
    const dlpack::ExchangeApi* api_ = nullptr;
    /// One of these keeps the memory.
    std::unique_ptr<dlpack::ManagedTensor, Release> managed_;
    nb::object exported_;

    nb::object dtype_;                    ///< If it is structured.
    std::optional<ScalarType> disguised_; ///< The float of ml_dtypes that the exported integers stand for.
    std::optional<void*> own_stream_;
    bool is_described_ = false;
    bool is_unversioned_ = false;
    bool may_be_immutable_ = false;
    Shape folded_axes_;
    std::optional<AnyView> view_;
    int gpu_ = on_host;
};

} // namespace dslc::python
