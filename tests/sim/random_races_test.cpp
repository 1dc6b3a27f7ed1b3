// The race detector against the definition: random programs, judged by comparing every pair of accesses
// with plain vector clocks.
#include "dsl/support/format.hpp"
#include "ptx.hpp"

#include <algorithm>
#include <random>

namespace dslc::sim::test {
namespace {

// In each of three blocks of 64 threads, three lanes of both warps act.
constexpr u32 lanes_acting = 3, actors_per_block = 2 * lanes_acting, actor_count = 3 * actors_per_block;
constexpr u32 data_bytes = 8;

u32 block_of(u32 actor) { return actor / actors_per_block; }
u32 warp_of(u32 actor) { return actor / lanes_acting; }

/// Writes a program one step at a time, and knows whether it has a race.
class RandomProgram {
public:
    explicit RandomProgram(u32 seed) : random_(seed) {
        for (u32 actor = 0; actor < actor_count; ++actor) clocks_[actor][actor] = 1;
        const bool may_race = below(2) == 0;
        const u32 steps = 5 + below(150);
        for (u32 step = 0; step < steps; ++step) {
            const u32 choice = below(20);
            if (choice < 12)
                add_access(may_race && step > steps / 2 && !races_);
            else if (choice < 13)
                add_barrier();
            else if (choice < 15)
                add_warp_barrier();
            else
                add_handover();
        }
    }

    bool races() const { return races_; }

    /// %r7 has the actor's bit, and shared memory starts as zeros.
    std::string ptx() const {
        return module_with("and.b32 %r1, %t, 31; setp.ge.u32 %p1, %r1, 3; @%p1 ret; shr.u32 %r2, %t, 5;"
                           "mad.lo.u32 %r2, %b, 2, %r2; mad.lo.u32 %r2, %r2, 3, %r1; shl.b32 %r7, 1, %r2;"
                           "st.shared.u64 [s], 0; bar.sync 0;\n" +
                               body_,
                           ".shared .align 8 .b8 s[8];");
    }

private:
    using Times = std::array<u32, actor_count>;

    struct Step {
        u32 actor = 0;
        Times clock{};
        AccessKind kind = AccessKind::read;
        bool is_shared = false;
        u32 offset = 0, size = 0, value = 0; ///< Every byte written gets the value.
    };

    u32 below(u32 limit) { return static_cast<u32>(random_() % limit); }

    Mask some_of(Mask actors) {
        Mask chosen = 0;
        for (const u32 actor : Each(actors)) chosen |= below(3) > 0 ? only(actor) : 0;
        return chosen;
    }

    void emit(Mask actors, const std::string& instruction) {
        body_ += formatted("and.b32 %r1, %r7, {}; setp.ne.u32 %p1, %r1, 0; @%p1 {};\n", actors, instruction);
    }

    static bool is_race(const Step& a, const Step& b) {
        const bool overlap = a.is_shared == b.is_shared && a.offset < b.offset + b.size &&
                             b.offset < a.offset + a.size &&
                             (!a.is_shared || block_of(a.actor) == block_of(b.actor));
        const bool is_harmless = a.kind == b.kind && (a.kind != AccessKind::write || a.value == b.value);
        return overlap && !is_harmless && a.clock[a.actor] > b.clock[a.actor];
    }

    void add_access(bool may_race) {
        const u32 kind = below(8);
        Step step{.kind = kind < 5   ? AccessKind::read
                          : kind < 7 ? AccessKind::write
                                     : AccessKind::reduction,
                  .is_shared = below(2) == 0};
        step.size = step.kind == AccessKind::reduction ? 4 : 1U << (mixes_sizes_ ? below(4) : 2);
        step.offset = below(data_bytes / step.size) * step.size;
        step.value = below(3);

        Mask actors = 0;
        for (const u32 actor :
             Each(below(2) == 0 ? only(below(actor_count)) : some_of(lanes_below(actor_count)))) {
            step.actor = actor;
            step.clock = clocks_[actor];
            const auto rivals =
                std::ranges::count_if(steps_, [&](const Step& past) { return is_race(past, step); });
            // Just one racing pair makes the hardest case.
            if (rivals > (may_race && !races_ ? 1 : 0)) continue;
            races_ |= rivals > 0;
            steps_.push_back(step);
            actors |= only(actor);
        }
        emit(actors, text_of(step));
    }

    static std::string text_of(const Step& step) {
        const std::string address = formatted("[{}+{}]", step.is_shared ? "s" : "%data", step.offset);
        if (step.kind == AccessKind::reduction) return formatted("red.add.u32 {}, 0x01010101", address);
        if (step.kind == AccessKind::read) return formatted("ld.u{} %d0, {}", 8 * step.size, address);
        return formatted("st.u{} {}, {}", 8 * step.size, address, step.value * 0x0101010101010101);
    }

    void order(Mask before, Mask after) {
        Times known{};
        for (const u32 actor : Each(before)) {
            for (u32 other = 0; other < actor_count; ++other)
                known[other] = std::max(known[other], clocks_[actor][other]);
            ++clocks_[actor][actor];
        }
        for (const u32 actor : Each(after))
            for (u32 other = 0; other < actor_count; ++other)
                clocks_[actor][other] = std::max(clocks_[actor][other], known[other]);
    }

    void add_barrier() {
        const Mask actors = lanes_below(actors_per_block) << block_of(below(actor_count)) * actors_per_block;
        emit(actors, "bar.sync 0");
        order(actors, actors);
    }

    void add_warp_barrier() {
        const Mask lanes = some_of(lanes_below(lanes_acting));
        const Mask actors = lanes << warp_of(below(actor_count)) * lanes_acting;
        emit(actors, formatted("bar.warp.sync {}", lanes));
        order(actors, actors);
    }

    /// One actor raises a new flag that another waits for, by ordered atomics or by fences. Fences of block
    /// scope order nothing between blocks.
    void add_handover() {
        const u32 from = below(actor_count), to = below(actor_count), flag = data_bytes + 4 * flags_++;
        const std::string fence = narrow_fences_ ? "fence.acq_rel.cta" : "fence.acq_rel.gpu";
        const bool releases = uses_fences_ || below(5) > 0, acquires = uses_fences_ || below(5) > 0;

        if (uses_fences_) emit(only(from), fence);
        emit(only(from), formatted("st.{}.gpu.u32 [%data+{}], 1",
                                   releases && !uses_fences_ ? "release" : "relaxed", flag));
        body_ += formatted("wait{}: mov.u32 %r0, 1;", flag);
        emit(only(to), formatted("ld.{}.gpu.u32 %r0, [%data+{}]",
                                 acquires && !uses_fences_ ? "acquire" : "relaxed", flag));
        body_ += formatted("setp.eq.u32 %p2, %r0, 0; @%p2 bra wait{};\n", flag);
        if (uses_fences_) emit(only(to), fence);
        if (releases && acquires && (!narrow_fences_ || block_of(from) == block_of(to)))
            order(only(from), only(to));
    }

    std::mt19937 random_;
    bool uses_fences_ = below(2) == 0;
    bool narrow_fences_ = uses_fences_ && below(3) == 0;
    bool mixes_sizes_ = below(2) == 0;
    std::string body_;
    std::array<Times, actor_count> clocks_{};
    std::vector<Step> steps_;
    u32 flags_ = 0;
    bool races_ = false;
};

TEST(RandomRaces, AreFoundExactlyWhenThereIsOne) {
    u32 racing = 0;
    constexpr u32 seeds = 600;
    for (u32 seed = 0; seed < seeds; ++seed) {
        const RandomProgram program(seed);
        const Kernel kernel = load_kernel(program.ptx(), "k");
        for (const u64 schedule : {0U, seed + 1}) {
            std::vector<u32> data(256);
            Launch launch = sized(3, 64);
            launch.schedule = schedule;
            ASSERT_EQ(fault_of(Arguments().array(data).run(kernel, launch)),
                      program.races() ? std::optional(FaultKind::race) : std::nullopt)
                << "seed " << seed << ", schedule " << schedule << ":\n"
                << program.ptx();
        }
        racing += program.races() ? 1 : 0;
    }
    EXPECT_GT(racing, seeds / 4);
    EXPECT_LT(racing, seeds * 3 / 4);
}

} // namespace
} // namespace dslc::sim::test
