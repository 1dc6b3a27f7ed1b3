#include "runtime/cuda/function.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "runtime/backend/fault.hpp"
#include "runtime/cuda/tensor_map.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

namespace dslc::runtime::cuda {
namespace {

class CudaFunction final : public backend::Function {
public:
    CudaFunction(std::shared_ptr<Context> context, std::shared_ptr<const contract::Image> image,
                 const Limits& limits)
        : image_(std::move(image)), module_(std::move(context)) {
        if (std::ranges::any_of(image_->contract.parameters, &Parameter::is_tensor_map))
            encoder_.emplace(module_.shared_context());
        const std::string action = formatted("load kernel '{}'", image_->contract.name);
        load_module(action);
        module_.context().call(action, &Driver::cuModuleGetFunction, &function_, module_.get(),
                               image_->symbol.c_str());
        if (can_fault())
            module_.context().call(action, &Driver::cuModuleGetGlobal, &fault_record_, nullptr, module_.get(),
                                   contract::fault_record_symbol);
        if (image_->contract.shared.has_window) opt_in(limits);
    }

    KernelResources resources() const override {
        return {.static_shared_bytes = static_cast<std::size_t>(attribute(function_static_shared)),
                .local_bytes = static_cast<std::size_t>(attribute(function_local_bytes)),
                .registers = attribute(function_registers),
                .max_threads_per_block = attribute(function_threads_per_block)};
    }

    backend::Launched launch(backend::Stream& stream, const contract::Launch& launch) override {
        const Driver& driver = module_.context().driver();
        const auto check = [&](int result) {
            if (result != success)
                driver.fail(result, formatted("launch kernel '{}'", image_->contract.name));
        };
        const Context::Current current(module_.context());
        check(current.result());

        std::array<std::byte, 8192> stack; // NOLINT: the arena needs no initial value.
        std::pmr::monotonic_buffer_resource arena(stack.data(), stack.size());
        auto* const handle = static_cast<CUstream_st*>(stream.native_handle());
        const bool runs = launch.grid.count() != 0;
        void** const values =
            runs ? parameter_values(launch, arena) : nullptr; // It may yet refuse the launch.
        clear_zeroed(launch, handle);
        if (runs)
            check(driver.cuLaunchKernel(function_, launch.grid.x, launch.grid.y, launch.grid.z,
                                        launch.block.x, launch.block.y, launch.block.z,
                                        launch.dynamic_shared_bytes, handle, values, nullptr));

        int capture = capture_none; // The default stream can't be captured.
        if (handle != nullptr) check(driver.cuStreamIsCapturing(handle, &capture));
        return capture == capture_none ? backend::Launched::to_run : backend::Launched::into_graph;
    }

    Profile profile(const contract::Launch& /*launch*/) override {
        throw DeviceError(to_string(Code::device), "only the simulator can profile a kernel");
    }

    bool can_fault() const override { return !image_->fault_sites.empty(); }

    std::exception_ptr take_fault() override {
        const std::lock_guard lock(fault_mutex_);
        if (read_record().site == 0) return nullptr;
        // A launch that another thread has made since the wait may be halfway through the record.
        module_.context().synchronize();
        const contract::FaultRecord record = read_record();
        module_.context().clear(fault_record_, sizeof record);
        return std::make_exception_ptr(decode_fault(*image_, record));
    }

private:
    void clear_zeroed(const contract::Launch& launch, CUstream_st* stream) const {
        const Driver& driver = module_.context().driver();
        for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
            const contract::BoundArgument& array = launch.arguments[index];
            if (!array.is_cleared) continue;
            if (const int result = driver.cuMemsetD8Async(array.address, 0, array.bytes, stream);
                result != success)
                driver.fail(result,
                            formatted("clear '{}' for kernel '{}'", image_->contract.parameters[index].name,
                                      image_->contract.name));
        }
    }

    /// A pointer to each parameter's value. The driver only reads through them.
    void** parameter_values(const contract::Launch& launch, std::pmr::memory_resource& arena) const {
        auto** values = static_cast<void**>(arena.allocate(launch.arguments.size() * sizeof(void*)));
        for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
            const std::byte* value = &launch.parameter_bytes[launch.arguments[index].offset];
            if (const Parameter& parameter = image_->contract.parameters[index];
                encoder_ && parameter.is_tensor_map()) {
                values[index] = arena.allocate(contract::tensor_map_bytes, contract::tensor_map_bytes);
                encoder_->encode(parameter, value, static_cast<CUtensorMap_st*>(values[index]));
            } else {
                values[index] = const_cast<std::byte*>(value);
            }
        }
        return values;
    }

    void load_module(const std::string& action) {
        if (module_.try_create(&Driver::cuModuleLoadData, image_->ptx.c_str()) == success) return;

        // Once more, for the JIT's log. The size goes where a pointer would.
        std::string log(std::size_t{16} * 1024, '\0');
        std::array options{jit_error_log, jit_error_log_size};
        std::array<void*, 2> values{log.data(), std::bit_cast<void*>(log.size() - 1)};
        const int result = module_.try_create(&Driver::cuModuleLoadDataEx, image_->ptx.c_str(),
                                              options.size(), options.data(), values.data());
        log.resize(log.find('\0'));
        if (result != success) module_.context().driver().fail(result, action, log);
    }

    /// The attribute also caps launches below 48 KiB, so it is set once, to the most. It counts the dynamic
    /// bytes alone; the driver's static size includes the padding before them.
    void opt_in(const Limits& limits) {
        const int most = static_cast<int>(limits.shared_per_block) - attribute(function_static_shared);
        module_.context().call("raise a kernel's limit of shared memory", &Driver::cuFuncSetAttribute,
                               function_, function_max_dynamic_shared, most);
    }

    int attribute(int which) const {
        int value = 0;
        module_.context().call("ask about a kernel", &Driver::cuFuncGetAttribute, &value, which, function_);
        return value;
    }

    contract::FaultRecord read_record() const {
        contract::FaultRecord record;
        module_.context().read(fault_record_, std::as_writable_bytes(std::span(&record, 1)));
        return record;
    }

    std::shared_ptr<const contract::Image> image_;
    Owned<CUmod_st*, &Driver::cuModuleUnload>
        module_; // cuModuleUnload waits for the kernels that are running.
    CUfunc_st* function_ = nullptr;
    std::optional<TensorMapEncoder> encoder_; ///< If the kernel has tensor maps.
    Address fault_record_ = 0;
    std::mutex fault_mutex_;
};

} // namespace

std::unique_ptr<backend::Function> load_function(std::shared_ptr<Context> context,
                                                 std::shared_ptr<const contract::Image> image,
                                                 const Limits& limits) {
    return std::make_unique<CudaFunction>(std::move(context), std::move(image), limits);
}

} // namespace dslc::runtime::cuda
