#include "mutation.hpp"

#include "dsl/support/format.hpp"

namespace dslc::campaign {

Mutator::Mutator() {
    const auto add = [&](int weight, const std::string& pattern, std::vector<std::string> replacements) {
        mutations_.push_back({weight, std::regex(pattern), std::move(replacements)});
    };
    // Parentheses, with two more levels inside.
    const std::string group = R"(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))";

    // Barriers and waits.
    add(8, R"(\bsync\(\);)",
        {"{}", "{}", "sync_warp();", "if (threadIdx.x < 32) sync();", "if (blockIdx.x == 0) sync();"});
    add(4, R"(\bsync_warp\(\);)", {"{}", "sync_warp(0xffff);", "if (lane_id() < 16) sync_warp(0xffff);"});
    add(4, R"((\n.*;)(\n *(?:sync|sync_warp|copy_commit|copy_wait<.*>)\(\);))", {"$2$1"});
    add(4, R"((\n *(?:sync|sync_warp|copy_commit|copy_wait<.*>)\(\);)(\n.*[;{}]))", {"$2$1"});
    add(5, R"(\b(?:\w+_commit|\w+_wait\w*<.*>|wait|arrive|\w*fence))" + group + ";", {"{}"});
    add(4, R"((_wait\w*<)(.+)>)", {"$1($2 + 1)>"});

    // Pipelines.
    const std::string step = R"((?:wait|arrive|proxy_fence|sync_group|tma_\w+|wgmma\w*)\b[^;\n]*;)";
    add(5, R"((\n.*;)(\n *)" + step + ")", {"$2$1"});
    add(5, R"((\n *)" + step + R"()(\n.*;))", {"$2$1"});
    add(5, R"(\b)" + step, {"{}", "if (threadIdx.x > 0) $&", "if (threadIdx.x < 32) $&", "{ $& $& }"});
    add(6, R"(\b((?:wait|mbarrier_init|sync_group)\([^,]+), ([^;]+)\);)",
        {"$1, $2 + 1);", "$1, $2 - 1);", "$1, ($2) * 2);", "$1, ($2) / 2);"});
    add(3, R"(\bsync_group\([^,]+)", {"sync_group(0", "sync_group(1", "sync_group(1 + warp_id() % 2"});

    // Guards and contracts.
    add(4, R"(\bif )" + group, {"if (true)", "if (true)", "if (false)"});
    add(3, " && ", {" || false && ", " && false || ", " || "});
    add(2, R"( \|\| )", {" && "});
    add(5, " < ", {" <= ", " <= ", " != "});
    add(2, " (?:<=|>=) ", {" < ", " > "});
    add(2, " > ", {" >= "});
    add(2, " == ", {" != ", " <= ", " >= "});
    add(2, R"(\b(?:return|continue|break);)", {"{}", "return;", "continue;", "break;"});
    add(2, R"(\b(?:requires|align|max_threads))" + group + R"(|\bzeroed\b)", {""});
    add(2, R"(\bassume)" + group + ";", {"{}"});

    // Constants, indices and types.
    add(6, R"(([ (\[])(\d+)(?![.\w]))", {"$1($2 + 1)", "$1($2 - 1)", "$1($2 * 2)", "$1($2 / 2)"});
    add(5, R"(\[([^\[\]]+)\])",
        {"[($1) + 1]", "[($1) - 1]", "[($1) ^ 1]", "[($1) / 2]", "[($1) * 2]", "[0]"});
    add(2, R"((\[[^\[\]]+\])(\[[^\[\]]+\]))", {"$2$1"});
    add(2, R"(\b(threadIdx|blockIdx|blockDim|gridDim)\.[xy])",
        {"$1.x", "$1.y", "$1.z", "threadIdx.x", "blockDim.x"});
    add(1, R"(\b(?:lane_id|warp_id|global_id)\(\))", {"threadIdx.x", "lane_id()", "warp_id()"});
    add(3, R"( [-+*/%] )", {" + ", " - ", " * ", " / ", " % "});
    add(2, R"(\b(?:min|max|ceil_div)\()", {"min(", "max("});
    add(2, R"(\bceil_div\(([^(),]+), ([^(),]+)\))", {"(($1) / ($2))", "(($1 + $2 - 1) / ($2))"});
    add(2, R"(\b(?:i32|i64|u32) (?=\w+ =))", {"i32 ", "u32 ", "u8 ", "i16 "});
    add(3, R"(\batomic_add\(&([^,]+), ([^;]+)\);)",
        {"$1 += $2;", "atomic_add(&$1, $2, order.relaxed, scope.block);"});
    add(1, R"(\bshfl(?:_up|_down|_xor)?\()", {"shfl(", "shfl_up(", "shfl_down(", "shfl_xor("});
    add(2, R"(\n *[\w\[\]]+[^\n(]* [-+^*]?= .*;)", {""});
}

std::string Mutator::mutant(const std::string& path, const std::string& source,
                            differential::Random& random) const {
    const std::string code = std::regex_replace(source, comment_, "");
    std::vector<const Mutation*> lots;
    for (const Mutation& one : mutations_)
        lots.insert(lots.end(), static_cast<std::size_t>(one.weight), &one);
    for (;;) {
        const Mutation& mutation = *random.one_of(lots);
        const std::vector<std::smatch> places(
            std::sregex_iterator(code.begin(), code.end(), mutation.pattern), {});
        if (places.empty()) continue;
        const std::smatch& place = random.one_of(places);
        const std::string changed = place.format(random.one_of(mutation.replacements));
        if (changed == place.str()) continue;
        const std::string before(code.begin(), place[0].first);
        return formatted("// {}, changed at line {}\n{}{}{}", path, std::ranges::count(before, '\n') + 2,
                         before, changed, place.suffix().str());
    }
}

} // namespace dslc::campaign
